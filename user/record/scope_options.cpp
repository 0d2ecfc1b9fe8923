#include "record/scope_options.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <filesystem>

#include "base/cgroups.h"
#include "base/error.h"
#include "base/files.h"
#include "base/identity.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/procfs/stat.h"

namespace ktrace::record {
namespace {

using enum Scope::Kind;

std::optional<Scope> cgroup_under(const std::string& point, const std::string& root,
                                  const std::string& given) {
  std::error_code error;
  const std::string canonical = std::filesystem::weakly_canonical(given, error);
  const std::string_view below = path_below(point, canonical);
  const std::string inside =
      below != canonical && (given.starts_with('/') || std::filesystem::exists(canonical, error))
          ? std::string(below)
          : "./" + std::string(path_below(root, given));
  const std::string folder = absolute_path(point, inside);
  struct stat status {};
  struct statfs filesystem {};
  if (stat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
      statfs(folder.c_str(), &filesystem) != 0 || filesystem.f_type != CGROUP2_SUPER_MAGIC)
    return std::nullopt;
  return Scope{cgroup, status.st_ino, absolute_path(root, inside)};
}

Scope find_cgroup(const std::string& given) {
  for (const Mount& mount : cgroup_mounts(kCgroupV2)) {
    if (auto scope = cgroup_under(mount.point, mount.root, given); scope && !given.empty()) return *scope;
  }
  throw Error("there is no version 2 cgroup at " + shell_word(given),
              "give its folder, or its path as the 0:: line of /proc/PID/cgroup spells it");
}

Scope find_tree(pid_t pid) {
  const auto process =
      capture::keyed_number(read_file(capture::proc_path(pid, "status")).value_or(""), "Tgid");
  const auto stat = capture::read_stat(pid);
  if (!process || !stat || stat->ended() || stat->kernel_thread)
    throw Error("no program is running with the pid " + std::to_string(pid), "give --pid that of a builder");
  return {tree, static_cast<uint64_t>(*process)};
}

}  // namespace

Scope find_scope(const ScopeOptions& options) {
  if (options.cgroup) return find_cgroup(*options.cgroup);
  if (options.pid) return find_tree(*options.pid);
  return options.user ? Scope{user, named_identity(*options.user).uid} : Scope{};
}

std::vector<std::string> words_for(const Scope& scope) {
  if (scope.kind == host) return {};
  if (scope.kind == cgroup) return {"--cgroup", scope.cgroup};
  return {scope.kind == tree ? "--pid" : "--uid", std::to_string(scope.id)};
}

}  // namespace ktrace::record
