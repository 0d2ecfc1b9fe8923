// Foretells a build's wall time and memory with other numbers of jobs, for `ktrace plan`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "analyze/graph/graph_cache.h"
#include "model/table.h"
#include "store/recording.h"

namespace ktrace::analyze {

// What is not given is as it was for the recorded build.
struct PlanRequest {
  std::vector<size_t> jobs;  // Empty for a spread that takes in the best.
  std::optional<size_t> cores;
  std::optional<int64_t> memory_bytes;
};

// Throws unless the recordings are one wrapped command.
Table plan(const store::Recordings& recordings, const PlanRequest& request, GraphCache& graphs);

}  // namespace ktrace::analyze
