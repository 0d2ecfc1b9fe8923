// A source that uses ptrace, for exact counts with no privilege. The tracer waits for any child, and detaches
// from the build only when its process ends, so it needs a process of its own: see capture/helper.
#pragma once

#include "model/source.h"

namespace ktrace::capture {

// With a seccomp filter, the source's destructor waits for every traced process, since their lookups fail
// without a tracer.
StartedSource start_ptrace(const WatchRequest& watch, EventSink sink);

}  // namespace ktrace::capture
