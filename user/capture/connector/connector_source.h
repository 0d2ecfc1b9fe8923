// A source that uses the netlink proc connector, with taskstats for each thread's totals. The connector's
// events hold only pids, so each program is read from /proc, in a race with its exit.
#pragma once

#include "model/source.h"

namespace ktrace::capture {

StartedSource start_connector(const WatchRequest& watch, EventSink sink);

}  // namespace ktrace::capture
