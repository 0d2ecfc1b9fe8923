#include "capture/bpf/make_probes.h"

#include <gelf.h>
#include <linux/io_uring.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cerrno>

#include "base/error.h"
#include "base/files.h"

namespace ktrace {
namespace {

std::optional<size_t> file_offset(Elf* elf, const GElf_Sym& symbol) {
  GElf_Shdr home{};
  if (gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home) == nullptr) return std::nullopt;
  return symbol.st_value - home.sh_addr + home.sh_offset;
}

std::optional<size_t> function_offset(Elf* elf, std::string_view wanted) {
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr) continue;
    if (header.sh_type != SHT_DYNSYM && header.sh_type != SHT_SYMTAB) continue;
    Elf_Data* symbols = elf_getdata(section, nullptr);
    GElf_Sym symbol{};
    for (int index = 0; gelf_getsym(symbols, index, &symbol) != nullptr; ++index) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
      const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
      if (name != nullptr && name == wanted) return file_offset(elf, symbol);
    }
  }
  return std::nullopt;
}

// In this order, a make that is already running cannot pair one recipe's target with another's line.
constexpr std::array<kt_make_function, 2> kFunctions = {KT_CHILD_EXECUTE_JOB, KT_TARGET_ENVIRONMENT};

// One link for both, which Linux 6.6 and later take down far sooner than two perf events. libbpf 1.1
// does not know this kind of link, so the request is spelt out.
Fd attach_together(bpf_program* program, const std::string& path, const std::array<uint64_t, 2>& offsets) {
  const std::array<uint64_t, 2> cookies = {kFunctions[0], kFunctions[1]};
  const struct {
    int program, target;
    uint32_t attach_type, flags;
    const char* path;
    const uint64_t *offsets, *reference_counters, *cookies;
    uint32_t count, uprobe_flags;
  } request = {bpf_program__fd(program), 0,       kUprobeMulti,   0, path.c_str(),
               offsets.data(),           nullptr, cookies.data(), 2, 0};
  return Fd(syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof request));
}

}  // namespace

// Taking a uprobe down waits 0.1 s or more for the kernel's grace periods. An io_uring is torn down in
// the background, with the files that it holds, so one is given the last reference to each link.
// Where io_uring is refused, we wait.
MakeProbes::~MakeProbes() {
  std::vector<int> descriptors;
  descriptors.reserve(links_.size() + shared_links_.size());
  for (const Link& link : links_) descriptors.push_back(bpf_link__fd(link.get()));
  for (const Fd& link : shared_links_) descriptors.push_back(link.get());
  if (descriptors.empty()) return;
  io_uring_params parameters{};
  const Fd ring(syscall(SYS_io_uring_setup, 1, &parameters));
  if (ring)
    syscall(SYS_io_uring_register, ring.get(), IORING_REGISTER_FILES, descriptors.data(), descriptors.size());
  links_.clear();
  shared_links_.clear();
}

void MakeProbes::attach(const std::string& path) {
  const Fd file = open_regular(path);
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0 || !seen_.emplace(status.st_dev, status.st_ino).second) return;

  elf_version(EV_CURRENT);
  const Handle<Elf, elf_end> elf(elf_begin(file.get(), ELF_C_READ, nullptr));
  // The probes read 64-bit registers and pointers.
  if (!elf || gelf_getclass(elf.get()) != ELFCLASS64) return;
  const auto execute = function_offset(elf.get(), "child_execute_job");
  const auto environment = function_offset(elf.get(), "target_environment");
  if (!execute || !environment) return;

  const std::string name = descriptor_path(file);
  std::array<uint64_t, 2> offsets{};
  offsets[KT_CHILD_EXECUTE_JOB] = *execute;
  offsets[KT_TARGET_ENVIRONMENT] = *environment;
  if (Fd both = attach_together(probes_.program("on_make_functions"), name, offsets)) {
    shared_links_.push_back(std::move(both));
    return;
  }
  for (const kt_make_function function : kFunctions) {
    bpf_uprobe_opts options{};
    options.sz = sizeof options;
    options.bpf_cookie = function;
    Link link(bpf_program__attach_uprobe_opts(probes_.program("on_make_function"), -1, name.c_str(),
                                              offsets.at(function), &options));
    if (!link) {
      throw system_error(
          "cannot put a uprobe on " + path, errno,
          "uprobes need root and CONFIG_UPROBE_EVENTS; otherwise use --names fragment or infer");
    }
    links_.push_back(std::move(link));
  }
}

}  // namespace ktrace
