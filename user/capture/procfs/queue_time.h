// How long threads were ready to run, but waited for a CPU. The kernel keeps no such total for a process, so
// each thread's `schedstat` is read. Without CONFIG_SCHED_INFO there is no such file.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>

#include "base/clock.h"
#include "capture/procfs/stat.h"

namespace ktrace::capture {

// The total of one thread, which may be a zombie. A wait is added when it ends.
std::optional<Nanos> read_queue_time(pid_t thread);

// The totals of the threads that a process has now.
std::map<pid_t, Nanos> read_queue_times(pid_t pid, const ProcStat& stat);

// Tells a poller how long a process has queued since it last asked.
class QueueMeter {
 public:
  // Returns nothing if the time cannot be read, or if a process with many threads was read very recently.
  std::optional<Nanos> advance(pid_t pid, const ProcStat& stat);

 private:
  std::map<pid_t, Nanos> so_far_;
  Nanos next_reading_{};
};

}  // namespace ktrace::capture
