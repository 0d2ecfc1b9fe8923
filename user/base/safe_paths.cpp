#include "base/safe_paths.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <array>
#include <cerrno>
#include <climits>
#include <filesystem>

#include "base/error.h"
#include "base/identity.h"

namespace ktrace::inline base {
namespace {

constexpr int kMaxLinks = 40;  // The kernel's MAXSYMLINKS.
constexpr int kCreate = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY;

bool writes_as_root() { return setfsuid(static_cast<uid_t>(-1)) == 0; }

bool is_trusted(uid_t owner) { return is_root_owner(owner) || owner == sudo_uid(); }

// A magic link of /proc, such as the one behind /dev/stdout, may point to a file that has no path.
bool is_in_procfs(const Fd& link) {
  struct statfs filesystem {};
  return fstatfs(link.get(), &filesystem) == 0 && filesystem.f_type == PROC_SUPER_MAGIC;
}

// Resolves a path one component at a time, checking each link, and opens the last component with `flags`.
Fd open_checking_links(const std::string& path, int flags, mode_t mode = 0) {
  Fd folder(open(".", O_PATH | O_CLOEXEC));
  std::string rest = path;
  for (int links = 0; links <= kMaxLinks;) {
    if (rest.starts_with('/')) folder = Fd(open("/", O_PATH | O_CLOEXEC));
    rest.erase(0, rest.find_first_not_of('/'));
    const size_t end = std::min(rest.find('/'), rest.size());
    const std::string name = rest.empty() ? "." : rest.substr(0, end);
    const bool last = end == rest.size();
    rest.erase(0, end);

    Fd next(openat(folder.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    struct stat status {};
    const bool link = next && fstat(next.get(), &status) == 0 && S_ISLNK(status.st_mode);
    if (link && !is_in_procfs(next)) {
      if (!is_trusted(status.st_uid)) {
        throw Error(fmt::format("as root, ktrace will not write to {}: {} is a symbolic link of user {}",
                                path, name, status.st_uid),
                    "if you mean to write where it points, give that path");
      }
      std::array<char, PATH_MAX> target{};
      if (readlinkat(next.get(), "", target.data(), target.size() - 1) <= 0) return {};
      rest.insert(0, target.data());
      ++links;
      continue;
    }
    if (last) return Fd(openat(folder.get(), name.c_str(), flags | (link ? 0 : O_NOFOLLOW), mode));
    if (link) next = Fd(openat(folder.get(), name.c_str(), O_PATH | O_CLOEXEC));
    if (!next) return {};
    folder = std::move(next);
    rest.erase(0, rest.find_first_not_of('/'));
  }
  errno = ELOOP;
  return {};
}

}  // namespace

void refuse_untrusted_links(const std::string& path) {
  if (writes_as_root()) open_checking_links(path, O_PATH | O_CLOEXEC);
}

// Each prefix is checked in turn, because "new/../link" can be resolved only once "new" exists.
void make_folders_safely(const std::string& path, mode_t mode) {
  std::filesystem::path made;
  for (const auto& name : std::filesystem::path(path)) {
    made /= name;
    refuse_untrusted_links(made);
    mkdir(made.c_str(), mode);
  }
}

Fd open_for_output(const std::string& path, mode_t mode) {
  Fd file =
      writes_as_root() ? open_checking_links(path, kCreate, mode) : Fd(open(path.c_str(), kCreate, mode));
  struct stat status {};
  if (file && fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode) &&
      (status.st_mode & 0666 & ~mode) != 0)
    fchmod(file.get(), status.st_mode & mode);
  return file;
}

}  // namespace ktrace::inline base
