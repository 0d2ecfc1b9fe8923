// Runs a source in another process: ptrace, which needs a process to itself, or a source that needs root
// while ktrace and the build stay the caller's own.
#pragma once

#include <functional>

#include "base/identity.h"
#include "capture/helper/channel.h"

namespace ktrace::capture {

// The helper's main loop. `check` throws to refuse a WatchRequest.
[[noreturn]] void serve(Fd socket, const std::function<void(const WatchRequest&)>& check);

// ktrace's side: returns a Source that reads from the helper. `child` is the helper's pid, if ktrace must
// reap it.
StartedSource start_remote(Fd socket, pid_t child, const WatchRequest& watch, EventSink sink);

// Forks, so call it before any thread starts. The helper runs as `identity`.
StartedSource start_in_child(const WatchRequest& watch, const std::optional<Identity>& identity,
                             EventSink sink);

}  // namespace ktrace::capture
