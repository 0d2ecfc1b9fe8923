// Starting a source in this process, and keeping up with it.
#pragma once

#include "model/source.h"

namespace ktrace::capture {

inline constexpr std::chrono::milliseconds kDrainEvery{100};

// Throws if it cannot.
Started start_source(const Watch& watch, EventSink sink);

// A build with many jobs would starve a source's reader. Call this after the command has forked, so that it
// keeps its own priority. Without the right, it does nothing.
void raise_priority();

}  // namespace ktrace::capture
