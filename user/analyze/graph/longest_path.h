// The longest path through a build's graph, which is its critical path: what would still take its time with
// unlimited jobs and cores.
#pragma once

#include <optional>
#include <vector>

#include "analyze/graph/graph.h"

namespace ktrace::analyze {

struct PathStep {
  NodeId node = kRoot;
  double start_s = 0;              // With unlimited jobs and cores.
  double length_s = 0;             // Of a builder, its own time between the steps within it.
  std::optional<EdgeKind> edge{};  // From the step before it, unless it is the first within its builder.
};

struct LongestPath {
  double length_s = 0;
  std::vector<PathStep> steps;  // Each comes before those within it.
};

// Nothing for a recording that has no graph, or that is of a host and not of one build.
std::optional<LongestPath> longest_path_in(const Graph& graph);

}  // namespace ktrace::analyze
