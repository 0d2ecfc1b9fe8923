#include "capture/ptrace/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <cerrno>
#include <span>

#include "capture/procfs/program.h"

namespace ktrace::capture {
namespace {

template <typename Status>
std::optional<Status> read_status(const Tracee& tracee, size_t argument) {
  Status status{};
  if (!read_memory(tracee.tid, tracee.arguments.at(argument), std::as_writable_bytes(std::span(&status, 1))))
    return std::nullopt;
  return status;
}

uint64_t inode_with_device(const struct statx& status) {
  return status.stx_ino ^ makedev(status.stx_dev_major, status.stx_dev_minor) << 32U;
}

}  // namespace

// Without AT_STATX_DONT_SYNC, the tracer could wait for a FUSE server that is itself waiting for the tracer.
SharedFile read_open_file(pid_t pid, std::string_view link) {
  struct statx status {};
  if (statx(AT_FDCWD, proc_path(pid, link).c_str(), AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &status) != 0 ||
      !S_ISREG(status.stx_mode) || status.stx_nlink == 0)
    return nullptr;
  File file{read_directory(pid, link), static_cast<int64_t>(status.stx_size), inode_with_device(status),
            since_1970(status.stx_mtime)};
  return is_stored_file(file.path) ? share(std::move(file)) : nullptr;
}

void read_standard_streams(pid_t pid, Executed& executed) {
  struct statx status {};
  const auto read_stream = [&](std::string_view link) {
    return statx(AT_FDCWD, proc_path(pid, link).c_str(), AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO,
                 &status) == 0;
  };
  if (read_stream("fd/0") && S_ISFIFO(status.stx_mode)) executed.stdin_pipe = inode_with_device(status);
  if (read_stream("fd/1") && (S_ISFIFO(status.stx_mode) || S_ISREG(status.stx_mode)))
    executed.stdout_inode = inode_with_device(status);
}

void read_check(const Tracee& tracee, const Syscall& call, int64_t result, FileTouched& checked) {
  if (result == -ENOENT || result == -ENOTDIR) checked.outcome = Outcome::miss;
  if (result != 0 || tracee.abi != Abi::native) return;
  const auto found = [&](Nanos modified, auto size_bytes) {
    checked.outcome = Outcome::hit;
    checked.modified = modified;
    checked.size_bytes = static_cast<int64_t>(size_bytes);
  };
  if (call.name == "statx") {
    if (const auto status = read_status<struct statx>(tracee, 4))
      found(since_1970(status->stx_mtime), status->stx_size);
  } else if (const auto status =
                 read_status<struct stat>(tracee, static_cast<size_t>(call.arguments.path) + 1)) {
    found(since_1970(status->st_mtim), status->st_size);
  }
}

}  // namespace ktrace::capture
