// Runs work so that nothing of it outlasts it, or us.
//
//   ktrace --- keeper --- worker --- whatever a case starts
//
// The keeper has a session and a name of its own, so what kills ktrace misses it. When the worker ends, or
// ktrace does, or time runs out, it kills the worker's process group, reaps it, and removes the Scratch.
// Should the keeper be killed too, each process dies with its parent, and the next run sweeps the Scratch.
#pragma once

#include <csignal>
#include <functional>
#include <string>

#include "base/handle.h"
#include "bench/site.h"

namespace ktrace::bench {

// Holds back SIGINT, SIGTERM and SIGHUP while it lives, unless they are ignored.
class StopSignals {
 public:
  StopSignals();
  ~StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;

  [[nodiscard]] int descriptor() const { return signals_.get(); }

  // The first that has come, or 0.
  int caught();

 private:
  sigset_t before_{};
  Fd signals_;
  int caught_ = 0;
};

// Gives what `work` gave. Throws if it crashed or was stopped.
std::string run_kept(const Setting& setting, bool own_pids, StopSignals& stop,
                     const std::function<std::string(Site&)>& work);

// Gives the wait status, or -1 if there is no such child.
int wait_for(pid_t child);

// Call first in each new process.
void die_with(pid_t parent);

// For a worker's child that nothing else waits for. Such children are ended one by one: thousands that woke
// to die at once would send the host's load average into the hundreds, and hold back every `make -l`.
void end_in_turn(pid_t child);

}  // namespace ktrace::bench
