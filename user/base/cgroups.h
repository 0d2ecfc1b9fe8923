// Finds where the cgroup hierarchies are mounted. A version 1 hierarchy is named by one of its controllers,
// and the version 2 hierarchy by kCgroupV2.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/mounts.h"

namespace ktrace::inline base {

inline constexpr std::string_view kCgroupV2{};

// A hierarchy may be mounted more than once, and from below its root.
std::vector<Mount> cgroup_mounts(std::string_view hierarchy);

// The folders of this process's cgroup and of its ancestors, nearest first, up to the root of the mount.
std::vector<std::string> own_cgroups(std::string_view hierarchy);

}  // namespace ktrace::inline base
