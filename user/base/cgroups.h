// Where the cgroup hierarchies are mounted. One of version 1 is named by a controller that it holds.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/mounts.h"

namespace ktrace::inline base {

inline constexpr std::string_view kCgroupV2{};

// A hierarchy may be mounted more than once, and from below its root.
std::vector<Mount> cgroup_mounts(std::string_view hierarchy);

// The folders of this process's cgroup and of those above it, nearest first, as far as they are in sight.
std::vector<std::string> own_cgroups(std::string_view hierarchy);

}  // namespace ktrace::inline base
