// The BPF source: reads the probes' ring buffer, and turns its records into events.
#pragma once

#include "model/source.h"

namespace ktrace::capture {

// Loads and attaches the probes. The makes listed in `watch` get their uprobes now; any other make gets them
// when it is first seen to run.
StartedSource start_bpf(const WatchRequest& watch, EventSink sink);

}  // namespace ktrace::capture
