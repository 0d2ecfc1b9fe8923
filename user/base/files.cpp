#include "base/files.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>

#include "base/error.h"
#include "base/safe_paths.h"
#include "base/text.h"

namespace ktrace::inline base {
namespace {

int executable_error(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return errno;
  return S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0 ? 0 : EACCES;
}

}  // namespace

Fd open_regular(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return Fd(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

std::optional<std::string> read_all(const Fd& file, size_t limit) {
  std::string bytes;
  std::array<char, 16384> block{};
  while (bytes.size() <= limit) {
    const ssize_t got = read(file.get(), block.data(), block.size());
    if (got == 0) return bytes;
    if (got > 0) bytes.append(block.data(), static_cast<size_t>(got));
    // A BPF iterator says EAGAIN after a long stretch of tasks with no output.
    if (got < 0 && errno != EINTR && errno != EAGAIN) break;
  }
  return std::nullopt;
}

std::optional<std::string> read_file(const std::string& path, size_t limit) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  return file ? read_all(file, limit) : std::nullopt;
}

std::optional<std::string> line_after(const std::string& path, std::string_view start) {
  const std::string text = read_file(path, 16 << 20).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(start)) return std::string(line.substr(start.size()));
  }
  return std::nullopt;
}

std::string read_link(const std::string& path) {
  std::array<char, PATH_MAX> target{};
  const ssize_t length = readlink(path.c_str(), target.data(), target.size());
  return {target.data(), length > 0 && length < PATH_MAX ? static_cast<size_t>(length) : 0};
}

namespace {

Fd open_cached(const std::string& path, uint64_t resolve) {
  const open_how how{.flags = O_PATH | O_CLOEXEC, .mode = 0, .resolve = RESOLVE_CACHED | resolve};
  return Fd(syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how));
}

}  // namespace

bool is_cached_path(const std::string& path) { return static_cast<bool>(open_cached(path, 0)); }

std::string cached_real_directory(const std::string& path) {
  const Fd folder = open_cached(path, RESOLVE_NO_MAGICLINKS);
  return folder ? read_link(descriptor_path(folder)) : "";
}

std::optional<int64_t> cached_size(const std::string& path) {
  const Fd file = open_cached(path, RESOLVE_NO_SYMLINKS);
  struct statx status {};
  if (!file ||
      statx(file.get(), "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_SIZE, &status) != 0)
    return std::nullopt;
  return S_ISREG(status.stx_mode) ? std::optional(static_cast<int64_t>(status.stx_size)) : std::nullopt;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t put = write(descriptor, bytes.data(), bytes.size());
    if (put < 0 && errno != EINTR) return false;
    if (put > 0) bytes.remove_prefix(static_cast<size_t>(put));
  }
  return true;
}

void replace_file(const std::string& path, std::string_view text, mode_t mode) {
  refuse_untrusted_links(path);
  if (struct stat status{}; lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode))
    throw Error(path + " is not a regular file, so it will not be replaced", "choose another file");
  std::string temporary = path + ".XXXXXX";
  const Fd file(mkostemp(temporary.data(), O_CLOEXEC));
  if (file && fchmod(file.get(), mode) == 0 && write_all(file.get(), text) &&
      std::rename(temporary.c_str(), path.c_str()) == 0)
    return;
  const int number = errno;
  if (file) unlink(temporary.c_str());
  throw system_error("cannot write " + path, number, "choose a file in a folder that you can write to");
}

std::array<Fd, 2> socket_pair(int type) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw system_error("cannot make a socket pair", errno);
  return {Fd(ends[0]), Fd(ends[1])};
}

void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

ProgramSearch find_program(const std::string& name) {
  if (name.empty() || name.find('/') != std::string::npos) return {name, executable_error(name)};
  const char* variable = std::getenv("PATH");
  const std::string search = std::string(variable != nullptr ? variable : "/bin:/usr/bin") + ":";
  ProgramSearch failure{name, ENOENT};
  for (const std::string_view folder : split(search, ':')) {
    const std::string path = folder.empty() ? "./" + name : std::string(folder) + "/" + name;
    const int error = executable_error(path);
    if (error == 0) return {path, 0};
    if (error == EACCES && access(path.c_str(), F_OK) == 0) failure = {path, EACCES};
  }
  return failure;
}

std::string descriptor_path(const Fd& file) { return "/proc/self/fd/" + std::to_string(file.get()); }

}  // namespace ktrace::inline base
