// A source that polls /proc. A process that starts and ends between two polls is never seen, and any other is
// measured only up to the last poll that saw it.
#pragma once

#include "model/source.h"

namespace ktrace::capture {

StartedSource start_polling(const WatchRequest& watch, EventSink sink);

}  // namespace ktrace::capture
