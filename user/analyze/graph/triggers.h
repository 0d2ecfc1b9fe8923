// Follows each recipe's reason for running back to a first cause.
#pragma once

#include <string>
#include <vector>

#include "analyze/graph/graph.h"

namespace ktrace::analyze {

struct Trigger {
  Reason reason = Reason::unknown;
  FileId file = kNoFile;     // The input that was newer, if one is known.
  NodeId through = kNoNode;  // For `rebuilt`, what wrote that input. For `nested`, the recipe above.
  NodeId first = kNoNode;    // The node at which that trail ends. Its own reason is the first cause.
  bool guessed = false;      // Some step of the trail is.
};

// For each node.
std::vector<Trigger> triggers_in(const Graph& graph);

// The changed file's path, or "(missing)", "(always)" or "(unknown)".
std::string first_cause_name(const Graph& graph, const std::vector<Trigger>& triggers, NodeId node);

}  // namespace ktrace::analyze
