#include "base/cgroups.h"

#include <algorithm>

#include "base/files.h"
#include "base/path.h"
#include "base/text.h"

namespace ktrace::inline base {
namespace {

bool lists(std::string_view commas, std::string_view word) {
  return std::ranges::count(split(commas, ','), word) > 0;
}

// Each line of /proc/self/cgroup is NUMBER:CONTROLLERS:PATH.
std::string own_path(std::string_view hierarchy) {
  const std::string table = read_file("/proc/self/cgroup").value_or("");
  for (const std::string_view line : split(table, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() > 2 && (hierarchy.empty() ? fields[1].empty() : lists(fields[1], hierarchy)))
      return std::string(line.substr(fields[0].size() + fields[1].size() + 2));
  }
  return "";
}

}  // namespace

std::vector<Mount> cgroup_mounts(std::string_view hierarchy) {
  std::vector<Mount> mounts = read_mounts();
  std::erase_if(mounts, [&](const Mount& mount) {
    return hierarchy.empty() ? mount.type != "cgroup2"
                             : mount.type != "cgroup" || !lists(mount.options, hierarchy);
  });
  return mounts;
}

std::vector<std::string> own_cgroups(std::string_view hierarchy) {
  const std::string own = own_path(hierarchy);
  if (own.empty() || own.starts_with("/..")) return {};
  for (const Mount& mount : cgroup_mounts(hierarchy)) {
    if (mount.root != "/" && !(own + "/").starts_with(mount.root + "/")) continue;
    std::vector folders{absolute_path(mount.point, "./" + own.substr(mount.root.size()))};
    while (folders.back().size() > mount.point.size())
      folders.emplace_back(std::string(dir_name(folders.back())));
    return folders;
  }
  return {};
}

}  // namespace ktrace::inline base
