// What changed from one build to another, and whether that passes some gates.
#pragma once

#include "analyze/query.h"
#include "model/diff.h"

namespace ktrace::analyze {

// The query's view must be one of cost. The two sides are read on different threads, so each must have come
// from its own call of open_recordings.
Diff diff(const store::Recordings& old_ones, const store::Recordings& new_ones, const Query& query,
          std::span<const Gate> gates);

}  // namespace ktrace::analyze
