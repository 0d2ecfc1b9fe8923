#include "base/mounts.h"

#include <mntent.h>

#include <cstdio>

#include "base/handle.h"
#include "base/path.h"

namespace ktrace {

std::pair<std::string, std::string> Mounts::find(const std::string& path) {
  if (types_.empty()) {
    types_["/"] = "";
    const Handle<FILE, endmntent> table(setmntent("/proc/self/mounts", "re"));
    while (const mntent* mount = table ? getmntent(table.get()) : nullptr)
      types_[mount->mnt_dir] = mount->mnt_type;
  }
  for (std::string_view dir = path; dir.size() > 1 && dir.starts_with('/'); dir = dir_name(dir)) {
    if (const auto found = types_.find(dir); found != types_.end()) return *found;
  }
  return {"/", types_["/"]};
}

}  // namespace ktrace
