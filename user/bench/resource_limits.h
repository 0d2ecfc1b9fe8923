// Checks that the host can spare the memory, disk space and processes that a case needs. A case may take half
// of what is free, under every rlimit and cgroup limit.
#pragma once

#include "bench/context.h"

namespace ktrace::bench {

// Throws if the host cannot spare them. Disk space is measured in `dir`.
void require_resources(const Resources& needed, const std::string& dir);

}  // namespace ktrace::bench
