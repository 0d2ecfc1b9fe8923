#include "capture/procfs/program.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <cerrno>
#include <climits>
#include <tuple>

#include "base/files.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/binfmt.h"
#include "model/programs.h"

namespace ktrace::capture {
namespace {

constexpr size_t kMaxStringBytes = 8 << 20;  // More than the kernel allows an exec.
constexpr size_t kCommBytes = 15;

using FileId = std::tuple<uint32_t, uint32_t, uint64_t, uint64_t>;  // Device, inode and mount.

std::optional<FileId> file_id(const std::string& path) {
  struct statx status {};
  if (statx(AT_FDCWD, path.c_str(), AT_STATX_DONT_SYNC, STATX_INO | STATX_MNT_ID, &status) != 0)
    return std::nullopt;
  return FileId(status.stx_dev_major, status.stx_dev_minor, status.stx_ino, status.stx_mnt_id);
}

std::string without_deleted_mark(std::string target, const std::string& link) {
  constexpr std::string_view kMark = " (deleted)";
  struct stat status {};
  if (target.ends_with(kMark) && stat(link.c_str(), &status) == 0 && status.st_nlink == 0)
    target.resize(target.size() - kMark.size());
  return target;
}

// The kernel leaves the path that was given to exec just after the environment, and its start in comm. Where
// memory may not be read, comm is used to find the path among the first arguments.
std::string executed_path(pid_t pid, const ProcStat& stat, const std::vector<std::string>& argv) {
  if (auto path = read_string(pid, stat.environment_end, PATH_MAX); path && !path->empty()) return *path;
  for (const std::string& word : std::span(argv).first(std::min<size_t>(argv.size(), 3))) {
    if (base_name(word).substr(0, kCommBytes) == stat.comm) return word;
  }
  return "";
}

// A script's path follows its interpreter and perhaps one option, and an emulator may add two words before
// those. `cat /bin/cat` only looks like that.
bool is_script(pid_t pid, const Executed& executed) {
  const auto first = std::span(executed.argv).first(std::min<size_t>(executed.argv.size(), 5)).subspan(1);
  if (executed.path.empty() || std::ranges::find(first, executed.path) == first.end()) return false;
  const auto running = file_id(proc_path(pid, "exe"));
  return !running ||
         running != file_id(proc_path(pid, executed.path.starts_with('/') ? "root" : "cwd/") + executed.path);
}

}  // namespace

bool read_memory(pid_t pid, uint64_t address, std::span<std::byte> into) {
  const iovec here{into.data(), into.size()};
  const iovec there{reinterpret_cast<void*>(address), into.size()};  // NOLINT(performance-no-int-to-ptr)
  return process_vm_readv(pid, &here, 1, &there, 1, 0) == static_cast<ssize_t>(into.size());
}

std::optional<std::string> read_string(pid_t pid, uint64_t address, size_t limit) {
  constexpr size_t kStep = 512;  // Aligned, so that no read runs into a page that may not be there.
  std::string text;
  while (text.size() < limit) {
    std::array<char, kStep> block{};
    const uint64_t from = address + text.size();
    const std::span<char> part(block.data(), kStep - from % kStep);
    if (!read_memory(pid, from, std::as_writable_bytes(part))) break;
    const std::string_view piece(part.data(), part.size());
    text += piece.substr(0, piece.find('\0'));
    if (piece.find('\0') != std::string_view::npos) return text;
  }
  return std::nullopt;
}

std::string read_directory(pid_t pid, std::string_view link) {
  const std::string name = proc_path(pid, link);
  std::string path = without_deleted_mark(read_link(name), name);
  if (!path.starts_with('/')) return "";
  // After a chroot, the kernel still gives the path from ktrace's root.
  const std::string root = read_link(proc_path(pid, "root"));
  if (root.empty()) return "";
  return root == "/" ? path : absolute_path("/", path_below(root, path));
}

std::optional<std::string> read_cwd(pid_t pid) {
  if (std::string cwd = read_directory(pid, "cwd"); !cwd.empty()) return cwd;
  char first = 0;
  const bool too_long = readlink(proc_path(pid, "cwd").c_str(), &first, 1) < 0 && errno == ENAMETOOLONG;
  return too_long ? std::optional(std::string()) : std::nullopt;
}

std::string read_cgroup(pid_t pid) {
  const std::string text = read_file(proc_path(pid, "cgroup")).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with("0::")) return std::string(line.substr(3));
  }
  return "";
}

// Reads the most important files first, since the process may end at any moment.
Executed read_program(pid_t pid, const ProcStat& stat, const CaptureOptions& options) {
  static const auto own_root = file_id("/");
  Executed executed;
  executed.file_name = stat.comm;
  const std::string arguments = read_file(proc_path(pid, "cmdline"), kMaxStringBytes).value_or("");
  for (const std::string_view word : split(arguments, '\0')) executed.argv.emplace_back(word);
  if (executed.argv.empty()) return executed;
  if (!options.variables.empty()) {
    executed.variables =
        pick_variables(read_file(proc_path(pid, "environ"), kMaxStringBytes).value_or(""), options.variables);
  }
  if (options.cgroups) executed.cgroup = read_cgroup(pid);
  executed.path = executed_path(pid, stat, executed.argv);
  executed.script = is_script(pid, executed);
  const std::string exe = proc_path(pid, "exe");
  if (const std::string file = without_deleted_mark(read_link(exe), exe); !file.empty())
    executed.file_name = base_name(file);
  if (executed.script)
    remove_emulator(executed, binfmt_flags_in(read_file(proc_path(pid, "auxv")).value_or("")));
  if (const std::string output = read_link(proc_path(pid, "fd/1")); output.starts_with("pipe:")) {
    const std::string parent_output = read_link(proc_path(stat.ppid, "fd/1"));
    executed.stdout_captured = !parent_output.empty() && output != parent_output;
  }
  executed.other_root = file_id(proc_path(pid, "root")) != own_root;
  return executed;
}

std::optional<Executed> read_program_if_stable(pid_t pid, const ProcStat& stat,
                                               const CaptureOptions& options) {
  if (stat.environment_end != 0 && std::ranges::count(stat.layout, 0U) != 0) return std::nullopt;
  Executed executed = read_program(pid, stat, options);
  if (executed.argv.empty() && stat.layout == Layout{} && !stat.exiting) return std::nullopt;
  const auto after = read_stat(pid);
  if (!after) return executed;
  // An exiting process has released its memory, so only its comm can be compared.
  const bool same = after->exiting
                        ? after->comm == stat.comm
                        : after->layout == stat.layout && after->environment_end == stat.environment_end;
  return same ? std::optional(std::move(executed)) : std::nullopt;
}

}  // namespace ktrace::capture
