#include "capture/bpf/lookup_events.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <sys/syscall.h>

#include <cerrno>

#include "base/error.h"
#include "base/files.h"
#include "capture/bpf/perf_events.h"

namespace ktrace::capture {
namespace {

constexpr const char* kFix = "use --detail count, which needs no tracefs";

// Mounts a private tracefs that is attached nowhere, unless the host already has one.
Fd open_tracefs() {
  Fd usual(open("/sys/kernel/tracing", O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (usual && faccessat(usual.get(), "events", X_OK, AT_EACCESS) == 0) return usual;
  // glibc wraps these three only from 2.36.
  const Fd context(syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC));
  if (context && syscall(SYS_fsconfig, context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) == 0) {
    if (Fd mount{syscall(SYS_fsmount, context.get(), FSMOUNT_CLOEXEC, 0)}) return mount;
  }
  throw system_error("--detail lookups needs tracefs, which cannot be mounted", errno, kFix);
}

// Tracepoints are named after the kernel's functions, three of which differ from their calls.
std::string event_suffix(const std::string& call) {
  return call == "stat" || call == "lstat" || call == "fstat" ? "new" + call : call;
}

Link attach_event(const Fd& tracefs, const std::string& event, bpf_program* program) {
  const std::string path = "events/syscalls/" + event + "/id";
  const Fd file(openat(tracefs.get(), path.c_str(), O_RDONLY | O_CLOEXEC));
  const auto id = file ? read_all(file, 32) : std::nullopt;
  if (!id) throw system_error("cannot find the tracepoint syscalls:" + event, errno, kFix);
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_TRACEPOINT;
  attributes.config = std::stoull(*id);
  // A program on one CPU's event runs for all of them.
  Link link = attach_perf_event(program, attributes, -1, 0);
  if (!link) throw system_error("cannot attach to syscalls:" + event, errno, kFix);
  return link;
}

}  // namespace

void attach_lookup_events(bpf_program* enter, bpf_program* leave, std::vector<Link>& links) {
  const Fd tracefs = open_tracefs();
  for (int number = 0; number < KT_CALL_NUMBERS; ++number) {
    const Syscall& call = syscall_numbered(Abi::native, number);
    if (!is_lookup(call.family)) continue;
    links.push_back(attach_event(tracefs, "sys_enter_" + event_suffix(call.name), enter));
    links.push_back(attach_event(tracefs, "sys_exit_" + event_suffix(call.name), leave));
  }
}

}  // namespace ktrace::capture
