#include "capture/bpf/features.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include <array>
#include <cerrno>
#include <vector>

#include "base/files.h"

namespace ktrace::capture {
namespace {

constexpr const char* kKernelTypes = "/sys/kernel/btf/vmlinux";

constexpr bpf_insn set_register(__u8 number, int value) {
  return {BPF_ALU64 | BPF_MOV | BPF_K, static_cast<__u8>(number & 0xfU), 0, 0, value};
}

// Loads a program that runs `body`, and then returns 0.
Fd load(bpf_prog_type type, std::vector<bpf_insn> body, bpf_prog_load_opts options = {}) {
  body.insert(body.end(), {set_register(BPF_REG_0, 0), {BPF_JMP | BPF_EXIT, 0, 0, 0, 0}});
  options.sz = sizeof options;
  return Fd(bpf_prog_load(type, "ktrace_trial", "GPL", body.data(), body.size(), &options));
}

}  // namespace

Error stage_error(const std::string& stage, int number) {
  if (number == EPERM) {
    const std::string cause = "not allowed to " + stage + ": " + describe_errno(number);
    if (geteuid() == 0)
      return Error(cause, "leave the user namespace, or give the container --cap-add BPF --cap-add PERFMON");
    return Error(cause, "run as root, or run ktrace --sudo -- CMD, or give ktrace CAP_BPF and CAP_PERFMON",
                 ErrorKind::no_privilege);
  }
  if (number == EMFILE || number == ENOMEM)
    return system_error("cannot " + stage, number, "raise the limit; see ulimit -a");
  return system_error(
      "cannot " + stage, number,
      "ktrace needs Linux 6.1 or later with the options of ktrace doctor --kconfig; KTRACE_DEBUG=1 shows the "
      "kernel's reason");
}

void require_kernel_types() {
  char first = 0;
  const Fd types = open_regular(kKernelTypes);
  if (types && read(types.get(), &first, 1) == 1) return;
  throw Error(std::string("this kernel shows no BTF at ") + kKernelTypes,
              "mount /sys, or boot a kernel with CONFIG_DEBUG_INFO_BTF=y; see ktrace doctor --kconfig");
}

void try_tracepoint(const std::string& name) {
  require_kernel_types();
  libbpf_set_print(nullptr);
  const int id = libbpf_find_vmlinux_btf_id(name.c_str(), BPF_TRACE_RAW_TP);
  if (id < 0) throw Error("this kernel has no such tracepoint", "build it as ktrace doctor --kconfig says");
  bpf_prog_load_opts options{};
  options.expected_attach_type = BPF_TRACE_RAW_TP;
  options.attach_btf_id = static_cast<__u32>(id);
  const Fd program = load(BPF_PROG_TYPE_TRACING, {}, options);
  if (!program) throw stage_error("load a probe for it", errno);
  if (!Fd(bpf_raw_tracepoint_open(nullptr, program.get()))) throw stage_error("attach to it", errno);
}

int try_kernel_read() {
  const Fd program =
      load(BPF_PROG_TYPE_RAW_TRACEPOINT, {{BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_1, BPF_REG_10, 0, 0},
                                          {BPF_ALU64 | BPF_ADD, BPF_REG_1, 0, 0, -8},
                                          set_register(BPF_REG_2, 8),
                                          set_register(BPF_REG_3, 0),
                                          {BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_probe_read_kernel}});
  return program ? 0 : errno;
}

}  // namespace ktrace::capture
