// Runs every rule, and ranks what they find by its cost in seconds.
#pragma once

#include "analyze/graph/graph_cache.h"
#include "model/findings.h"
#include "store/recording.h"

namespace ktrace::analyze {

Findings findings(const store::Recordings& recordings, GraphCache* graphs = nullptr,
                  const std::string& package = "");

}  // namespace ktrace::analyze
