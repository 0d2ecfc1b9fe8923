// What `ktrace export` gives to other tools.
#pragma once

#include "analyze/query.h"
#include "model/package_totals.h"

namespace ktrace::analyze {

// A view of one file. Each row also says which file, and how its package's run went.
Table flat_view(const store::SegmentHandle& segment, const Query& query);

// Only the costliest packages get totals of their own.
PackageTotals package_totals_of(const store::Recordings& recordings, const Query& query,
                                size_t most_packages);

}  // namespace ktrace::analyze
