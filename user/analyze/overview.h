// Gathers what the summary and the top of the page say of a build.
#pragma once

#include "analyze/graph/graph_cache.h"
#include "analyze/query.h"
#include "model/overview.h"
#include "model/timeline.h"

namespace ktrace::analyze {

// Only the query's filter matters. It does not apply to the findings or to the use of the cores.
Overview overview_of(const store::Recordings& recordings, const Query& query,
                     const std::vector<Timeline>& timelines, GraphCache* graphs = nullptr);

// Just the overview's totals, in little time and memory.
Totals totals_of(const store::Recordings& recordings, const Query& query);

}  // namespace ktrace::analyze
