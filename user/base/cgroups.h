// Where the cgroup hierarchies are mounted. One of version 1 is named by a controller that it holds.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ktrace {

inline constexpr std::string_view kCgroupV2{};

// A hierarchy may be mounted more than once, and from below its root.
struct CgroupMount {
  std::string point, root;
};

std::vector<CgroupMount> cgroup_mounts(std::string_view hierarchy);

// The folders of this process's cgroup and of those above it, nearest first, as far as they are in sight.
std::vector<std::string> own_cgroups(std::string_view hierarchy);

}  // namespace ktrace
