#include "capture/bpf/make_probes.h"

#include <fcntl.h>
#include <gelf.h>
#include <linux/io_uring.h>
#include <linux/mount.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/mounts.h"
#include "base/text.h"
#include "capture/procfs/stat.h"
#include "model/architecture.h"

namespace ktrace::capture {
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

// The probes read 64-bit registers and pointers. And this machine's breakpoint would corrupt the code of
// another machine's make, which an emulator runs.
bool is_native(Elf* elf) {
  const Elf64_Ehdr* header = elf64_getehdr(elf);
  return header != nullptr && header->e_machine == kElfMachine;
}

// In this order, a make that is already running cannot pair one recipe's target with another's line.
constexpr std::array<kt_make_function, 2> kFunctions = {KT_CHILD_EXECUTE_JOB, KT_TARGET_ENVIRONMENT};

// Attaches both uprobes with one uprobe_multi link, which Linux 6.6 and later detach far sooner than two perf
// events. libbpf 1.1 does not know this kind of link, so the request is built by hand.
Fd attach_multi_uprobe(bpf_program* program, const std::string& path, const std::array<uint64_t, 2>& offsets,
                       uint64_t version) {
  const std::array<uint64_t, 2> cookies = {kFunctions[0] + version, kFunctions[1] + version};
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

// A uprobe also keeps its mount busy, so the build's umount would fail. The uprobe therefore goes on a clone
// of the mount, which can be made only from within that namespace. Returns nothing without CAP_SYS_ADMIN.
Fd reopen_on_cloned_mount(const Fd& file, pid_t namespace_pid) {
  const Fd mounts(open(proc_path(namespace_pid, "ns/mnt").c_str(), O_RDONLY | O_CLOEXEC));
  Fd copy;
  std::thread([&] {
    if (mounts && unshare(CLONE_FS) == 0) setns(mounts.get(), CLONE_NEWNS);
    copy = Fd(syscall(SYS_open_tree, file.get(), "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH));
  }).join();
  return copy;
}

// Takes a read lease. `release_rewritten` polls the lease, so the signal for a broken lease is turned off by
// clearing the file's owner. Until then the signal is SIGURG, which is ignored by default.
bool take_lease(const Fd& file) {
  const bool taken = fcntl(file.get(), F_SETSIG, SIGURG) == 0 && fcntl(file.get(), F_SETLEASE, F_RDLCK) == 0;
  fcntl(file.get(), F_SETOWN, 0);
  return taken;
}

// The filesystems that are in use whether or not we hold a file of theirs.
std::set<dev_t> mounted_devices() {
  std::set<dev_t> devices;
  struct stat root {};
  if (stat("/", &root) == 0) devices.insert(root.st_dev);  // A btrfs subvolume has a number of its own.
  for (const Mount& mount : read_mounts()) devices.insert(mount.device);
  return devices;
}

}  // namespace

// Detaching a uprobe waits 0.1 s or more for RCU grace periods. The kernel destroys an io_uring and its
// registered files in the background, so an io_uring is given the last reference to each link. Where io_uring
// is not allowed, this blocks.
void MakeProbes::detach_in_background(std::vector<Probed> files) {
  std::vector<int> descriptors;
  for (const Probed& file : files) {
    for (const Link& link : file.links) descriptors.push_back(bpf_link__fd(link.get()));
    if (file.shared_link) descriptors.push_back(file.shared_link.get());
  }
  if (descriptors.empty()) return;
  io_uring_params parameters{};
  const Fd ring(syscall(SYS_io_uring_setup, 1, &parameters));
  if (ring)
    syscall(SYS_io_uring_register, ring.get(), IORING_REGISTER_FILES, descriptors.data(), descriptors.size());
  files.clear();
}

MakeProbes::~MakeProbes() {
  std::vector<Probed> all;
  all.reserve(files_.size());
  for (auto& [id, file] : files_) all.push_back(std::move(file));
  detach_in_background(std::move(all));
}

bool MakeProbes::Probed::is_unchanged(const struct stat& now) const {
  return now.st_size == status.st_size && now.st_mtim.tv_sec == status.st_mtim.tv_sec &&
         now.st_mtim.tv_nsec == status.st_mtim.tv_nsec;
}

// The uprobes must be gone before the lease is released, so this cannot use `detach_in_background`.
void MakeProbes::release_rewritten() {
  if (monotonic_now() < next_check_) return;
  next_check_ = monotonic_now() + std::chrono::milliseconds(20);
  std::erase_if(files_, [](const auto& each) {
    const Probed& probed = each.second;
    if (probed.leased) return fcntl(probed.file.get(), F_GETLEASE) != F_RDLCK;
    struct stat now {};
    return probed.file && fstat(probed.file.get(), &now) == 0 && !probed.is_unchanged(now);
  });
}

// An idle make keeps its uprobes for a while, so that a build's next phase need not race to attach them
// again. The wait is short for a sandbox's own filesystem, which may be in memory, or on a device that is
// about to be removed.
void MakeProbes::release_idle(const std::function<bool(ProcessKey)>& is_alive) {
  constexpr std::chrono::seconds kShortWait(2), kLongWait(60);
  const Nanos now = monotonic_now();
  std::optional<std::set<dev_t>> mounted;
  std::vector<Probed> idle;
  for (auto each = files_.begin(); each != files_.end();) {
    Probed& file = each->second;
    if (!file.users.empty() || file.permanent) file.last_used = now;
    std::erase_if(file.users, std::not_fn(is_alive));
    const Nanos waited = now - file.last_used;
    if (waited >= kShortWait && !mounted) mounted = mounted_devices();
    const bool keep = waited < kShortWait || (waited < kLongWait && mounted->contains(file.status.st_dev));
    if (!keep) idle.push_back(std::move(file));
    each = keep ? std::next(each) : files_.erase(each);
  }
  detach_in_background(std::move(idle));
}

void MakeProbes::attach(const std::string& path) {
  if (Probed* file = probe(path, 0)) file->permanent = true;
}

void MakeProbes::attach_running(ProcessKey process, pid_t pid, const Executed& executed) {
  Probed* file = probe(proc_path(pid, "exe"), pid);
  if (file == nullptr && !executed.other_root && executed.path.starts_with('/'))
    file = probe(executed.path, getpid());
  if (file != nullptr) file->users.insert(process);
}

MakeProbes::Probed* MakeProbes::probe(const std::string& path, pid_t namespace_pid) {
  const Fd file = open_regular(path);
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) return nullptr;
  // A new sandbox's filesystem may reuse an old one's device and inode numbers.
  const std::pair id(status.st_dev, status.st_ino);
  if (const auto known = files_.find(id); known != files_.end() && known->second.is_unchanged(status))
    return &known->second;
  files_.erase(id);
  Probed& probed = files_[id];
  probed.status = status;

  elf_version(EV_CURRENT);
  const Handle<Elf, elf_end> elf(elf_begin(file.get(), ELF_C_READ, nullptr));
  if (!elf || !is_native(elf.get())) return &probed;
  const auto execute = function_offset(elf.get(), "child_execute_job");
  const auto environment = function_offset(elf.get(), "target_environment");
  if (!execute || !environment) return &probed;
  // --shuffle came with a new member in `struct dep`.
  const uint64_t version = function_offset(elf.get(), "shuffle_set_mode") ? KT_MAKE_SINCE_4_4 : 0;

  const Fd copy = namespace_pid != 0 ? reopen_on_cloned_mount(file, namespace_pid) : Fd();
  const std::string name = descriptor_path(copy ? copy : file);
  probed.file = open_regular(name);
  probed.leased = take_lease(probed.file);
  std::array<uint64_t, 2> offsets{};
  offsets[KT_CHILD_EXECUTE_JOB] = *execute;
  offsets[KT_TARGET_ENVIRONMENT] = *environment;
  probed.shared_link = attach_multi_uprobe(probes_.multi_uprobe_program(), name, offsets, version);
  if (probed.shared_link) return &probed;
  for (const kt_make_function function : kFunctions) {
    bpf_uprobe_opts options{};
    options.sz = sizeof options;
    options.bpf_cookie = function + version;
    Link link(bpf_program__attach_uprobe_opts(probes_.uprobe_program(), -1, name.c_str(),
                                              offsets.at(function), &options));
    if (!link) {
      throw system_error(
          "cannot put a uprobe on " + path, errno,
          "uprobes need root and CONFIG_UPROBE_EVENTS; otherwise use --names fragment or infer");
    }
    probed.links.push_back(std::move(link));
  }
  return &probed;
}

}  // namespace ktrace::capture
