// Follows a tree of processes from one ptrace stop to the next. Only the thread that constructs the Tracer
// can resume them.
#pragma once

#include <sys/wait.h>

#include <unordered_map>
#include <unordered_set>

#include "capture/ptrace/calls.h"
#include "capture/ptrace/memory.h"

namespace ktrace::capture {

class Tracer {
 public:
  // Throws if the kernel refuses.
  Tracer(const WatchRequest& watch, const EventSink& sink);

  // Sleeps until some thread stops or exits. Returns nothing once no thread is left.
  std::optional<siginfo_t> wait();

  // Handles a stop or an exit, and resumes the thread.
  void handle(const siginfo_t& wait_info);

  // Reports what the live processes have used so far.
  void report_live();
  // Reports what they hold, if it is time to. Any thread may call this, but not during another call.
  void poll_memory();

  [[nodiscard]] Losses losses() const { return calls_.losses(); }

 private:
  void handle_one(const siginfo_t& wait_info);
  void stopped(Tracee& tracee, int status);
  void ended(Tracee& tracee, int wait_status);
  void at_call(Tracee& tracee);
  void at_exit(const Tracee& tracee);
  void note_copy(const Tracee& parent);
  void forked(const Tracee& parent);
  Tracee& executed(pid_t pid);
  Tracee& adopt(pid_t tid, const Tracee* creator, bool thread);
  Tracee& adopt_early(pid_t tid);
  void forward_usage(TracedProcess& process, const std::optional<ProcStat>& stat);
  void resume(const Tracee& tracee, int signal) const;

  CaptureOptions options_;
  EventSink sink_;
  CallReader calls_;
  std::unordered_map<pid_t, Tracee> tracees_;
  std::unordered_set<pid_t> early_;  // Threads seen before their creator's fork or clone event.
  ProcessKey last_key_ = kFirstProcess;
  OomCounter oom_counter_;
  Nanos next_poll_{};
  size_t stops_since_round_ = 0;
  int waits_before_spin_ = 0, backoff_ = 0;
};

}  // namespace ktrace::capture
