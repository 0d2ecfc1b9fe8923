// A new filesystem, in a file with no name, on a loop device that clears itself when the process ends.
#pragma once

#include <vector>

#include "bench/site.h"

namespace ktrace::bench {

struct Filesystem {
  std::string type, package;
  std::vector<std::string> mkfs_flags;
  std::string mount_options;
};

// Gives its mount point.
std::string mount_volume(Site& site, const Filesystem& filesystem, size_t bytes);

}  // namespace ktrace::bench
