// Follows a tree of processes from stop to stop. Only the thread that constructs it can resume them.
#pragma once

#include <sys/wait.h>

#include <unordered_map>
#include <unordered_set>

#include "capture/ptrace/calls.h"

namespace ktrace::capture {

class Tracer {
 public:
  // Throws if the kernel refuses.
  Tracer(const Watch& watch, const EventSink& sink);

  // Sleeps until some thread has news. Nothing once none is left.
  std::optional<siginfo_t> wait();

  // Reads the news, and lets the thread go on.
  void handle(const siginfo_t& news);

  // Passes on what the live processes have used so far.
  void report_live();

  [[nodiscard]] Losses losses() const { return calls_.losses(); }

 private:
  void handle_one(const siginfo_t& news);
  void stopped(Tracee& tracee, int status);
  void ended(Tracee& tracee, int wait_status);
  void at_call(Tracee& tracee);
  void forked(const Tracee& parent);
  Tracee& executed(pid_t pid);
  Tracee& adopt(pid_t tid, const Tracee* creator, bool thread);
  Tracee& adopt_early(pid_t tid);
  void pass_on_used(TracedProcess& process, const std::optional<ProcStat>& stat);
  void resume(const Tracee& tracee, int signal) const;

  CaptureOptions options_;
  EventSink sink_;
  CallReader calls_;
  std::unordered_map<pid_t, Tracee> tracees_;
  std::unordered_set<pid_t> early_;  // Seen before the word of their creator.
  ProcessKey last_key_ = kFirstProcess;
  size_t stops_since_round_ = 0;
  int waits_before_spin_ = 0, backoff_ = 0;
};

}  // namespace ktrace::capture
