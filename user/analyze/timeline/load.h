// Reads a timeline's load: when the cores were full, and when they were idle.
#pragma once

#include "model/timeline.h"

namespace ktrace::analyze {

// The timeline must already have its load and its critical path.
std::vector<IdleStretch> idle_stretches_of(const Timeline& timeline);

// The time between `start` and `end` in which almost no core was free, or the build queued for one.
Nanos time_at_full_load(const Timeline& timeline, Nanos start, Nanos end);

// The CPU time that the build queued for on cores that it did not fill itself: other work had them, or a CPU
// limit kept it off them.
Nanos time_denied(const Timeline& timeline);

}  // namespace ktrace::analyze
