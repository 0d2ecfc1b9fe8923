// Exact counts with no privilege. It waits for any child, and lets go of the build only when its process
// ends, so it needs a process of its own: see capture/helper.
#pragma once

#include "model/source.h"

namespace ktrace::capture {

// With a seccomp filter, the source's destructor waits for every traced process, since none can do without
// it.
Started start_ptrace(const Watch& watch, EventSink sink);

}  // namespace ktrace::capture
