#include "record/build_files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/files.h"

namespace ktrace::record {
namespace {

constexpr size_t kLargestResponseFile = 4 << 20;

// Without openat2, which Linux has had since 5.6, only the last part of the path is kept from being a link.
Fd find_below(const std::string& root, const std::string& path) {
  const Fd top(open(root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!top) return {};
  open_how how{.flags = O_PATH | O_CLOEXEC, .mode = 0, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS};
  Fd found(static_cast<int>(syscall(SYS_openat2, top.get(), path.c_str(), &how, sizeof how)));
  if (found || (errno != ENOSYS && errno != EPERM)) return found;
  return Fd(openat(top.get(), ("." + path).c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
}

std::optional<attribute::FilePiece> read_build_file(const attribute::Viewpoint& viewpoint,
                                                    const std::string& path, size_t from, size_t limit) {
  Fd found = viewpoint.other_root ? Fd() : find_below("/", path);
  for (const int pid : {viewpoint.pid, viewpoint.parent_pid}) {
    if (!found && viewpoint.other_root) found = find_below(fmt::format("/proc/{}/root", pid), path);
  }
  struct stat status {};
  if (!found || fstat(found.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const Nanos modified = since_1970(status.st_mtim);
  attribute::FilePiece piece{"", status.st_ino, static_cast<size_t>(status.st_size), modified.count(),
                             status.st_uid};
  if (from >= piece.size || limit == 0) return piece;
  const Fd file = open_regular(descriptor_path(found));
  piece.bytes.resize(std::min(piece.size - from, limit));
  const ssize_t got = pread(file.get(), piece.bytes.data(), piece.bytes.size(), static_cast<off_t>(from));
  if (got < 0) return std::nullopt;
  piece.bytes.resize(static_cast<size_t>(got));
  return piece;
}

// The exec was a moment ago, and the build may since have written another command into the same file.
std::optional<std::string> read_response_file(const std::string& path, Nanos executed) {
  const Fd file = open_regular(path);
  auto text = file ? read_all(file, kLargestResponseFile) : std::nullopt;
  struct stat status {};
  if (!text || fstat(file.get(), &status) != 0) return std::nullopt;
  const Nanos changed = since_1970(status.st_ctim);
  const Nanos age = calendar_now() - changed;
  return age >= monotonic_now() - executed ? text : std::nullopt;
}

}  // namespace

attribute::BuildFiles build_files_of_any_user() {
  return {{}, read_build_file, cached_real_directory, cached_size};
}

attribute::BuildFiles build_files_as(const std::optional<Identity>& identity) {
  const auto as_user = [&identity](auto read) {
    return [identity, read](const auto&... arguments) {
      const ScopedFileIdentity acting(identity);
      return read(arguments...);
    };
  };
  return {as_user(read_response_file), as_user(read_build_file), as_user(cached_real_directory),
          as_user(cached_size)};
}

}  // namespace ktrace::record
