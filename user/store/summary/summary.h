// A summary is what thinning leaves of a segment: its run, its package runs with the sum of each, and in the
// tier `recipes` the sum of each recipe too. No counter is rounded, so every total stays exact.
//
// It is no SQLite file, since an empty one of those is larger than most summaries, and a row of one takes
// over twice the room. layout.h has the format.
#pragma once

#include <memory>
#include <string>

#include "base/handle.h"
#include "store/reader.h"

namespace ktrace::store {

// The bytes of a summary in the tier `run.tier`, of a whole segment or of a summary. `next` is the segment
// that follows it, if that can be read.
std::string summarize(Reader& segment, Reader* next, const Run& run);

std::unique_ptr<Reader> read_summary(const std::string& path, Tier sums);

bool looks_like_summary(const Fd& file);

}  // namespace ktrace::store
