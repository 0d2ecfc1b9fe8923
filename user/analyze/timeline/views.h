// The tables of the two views of wall time: `chain`, which is the critical path, and `idle`.
#pragma once

#include "analyze/query.h"
#include "model/timeline.h"

namespace ktrace::analyze {

Table critical_path_table(const std::vector<Timeline>& timelines, Meta meta, const Query& query);
Table idle_table(const std::vector<Timeline>& timelines, Meta meta, const Query& query);

}  // namespace ktrace::analyze
