// Runs benchmark work under a supervisor process, so that no process or file outlives the work, or ktrace.
//
// ktrace --- supervisor --- worker --- whatever a case starts
//
// The supervisor has its own session and process name, so a signal aimed at ktrace misses it. When the worker
// ends, ktrace ends or time runs out, the supervisor kills and reaps the worker's process group, and removes
// the Scratch folder. If the supervisor is killed too, each process dies with its parent, and the next run
// removes the folder.
#pragma once

#include <csignal>
#include <functional>
#include <string>

#include "base/handle.h"
#include "bench/context.h"

namespace ktrace::bench {

// Blocks SIGINT, SIGTERM and SIGHUP for its lifetime, unless they are ignored, and reads them from a
// signalfd.
class StopSignals {
 public:
  StopSignals();
  ~StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;

  [[nodiscard]] int descriptor() const { return signals_.get(); }

  // The first signal that has arrived, or 0.
  int caught();

 private:
  sigset_t before_{};
  Fd signals_;
  int caught_ = 0;
};

// Runs `work` in a worker process, and returns its result. Throws if the worker crashed or was stopped.
std::string run_supervised(const BenchSettings& settings, bool own_pid_namespace, StopSignals& stop,
                           const std::function<std::string(BenchContext&)>& work);

// Returns the wait status, or -1 if there is no such child.
int wait_for(pid_t child);

// Has the kernel kill this process when `parent` ends. Call it first in each new process.
void die_with_parent(pid_t parent);

// Registers a child of the worker that nothing else waits for. Such children are killed one at a time:
// thousands that woke to die at once would send the host's load average into the hundreds, and hold back
// every `make -l`.
void kill_serially_at_exit(pid_t child);

}  // namespace ktrace::bench
