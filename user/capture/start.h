// Starts a source in this process, and helps its reader to keep up.
#pragma once

#include "model/source.h"

namespace ktrace::capture {

inline constexpr std::chrono::milliseconds kDrainEvery{100};

// Throws if the source cannot start.
StartedSource start_source(const WatchRequest& watch, EventSink sink);

// A build with many jobs would starve a source's reader. Call this after the command has forked, so that the
// command keeps its own priority. Without CAP_SYS_NICE, this does nothing.
void raise_priority();

}  // namespace ktrace::capture
