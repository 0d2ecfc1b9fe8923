// Gathers what the summary and the top of the page say of a build.
#pragma once

#include "analyze/query.h"
#include "model/overview.h"
#include "model/timeline.h"

namespace ktrace::analyze {

// These use only the query's filter. The findings and the cores are of the whole build, whatever that is.
Overview overview_of(const store::Recordings& recordings, const Query& query,
                     const std::vector<Timeline>& timelines);

// Just the overview's totals, in little time and memory.
Totals totals_of(const store::Recordings& recordings, const Query& query);

}  // namespace ktrace::analyze
