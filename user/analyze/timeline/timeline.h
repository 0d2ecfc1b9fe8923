// Lays recordings out in time.
#pragma once

#include "analyze/graph/graph_cache.h"
#include "analyze/query.h"
#include "model/timeline.h"

namespace ktrace::analyze {

// The critical path and the load are those of the whole of each recording, whatever the query's filter.
std::vector<Timeline> timelines_of(const store::Recordings& recordings, const Query& query,
                                   GraphCache* graphs = nullptr);

}  // namespace ktrace::analyze
