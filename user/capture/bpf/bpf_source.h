#pragma once

#include "model/source.h"

namespace ktrace::capture {

// Loads and attaches. The watch's makes are probed now; any other make is probed when it is first seen to
// run.
Started start_bpf(const Watch& watch, EventSink sink);

}  // namespace ktrace::capture
