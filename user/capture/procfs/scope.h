// Uses /proc to find the processes of a scope, and to describe those that were already running.
#pragma once

#include "capture/procfs/stat.h"
#include "model/source.h"

namespace ktrace::capture {

class ScopeReader {
 public:
  explicit ScopeReader(Scope scope);

  // Whether the process is in the scope by itself, whatever its parent is.
  [[nodiscard]] bool holds(pid_t pid, const ProcStat& stat) const;
  // Whether the child of a watched process must be left out: it is ktrace itself, or is in another cgroup.
  [[nodiscard]] bool is_outside(pid_t pid) const;

  // Calls `adopt_existing` on each process that is in the scope and not watched, parents first. Forks and
  // execs reveal most of them sooner, so only one call in ten scans /proc.
  void search(const std::function<bool(pid_t)>& is_watched,
              const std::function<void(pid_t, const ProcStat&)>& adopt_existing);

 private:
  Scope scope_;
  uint64_t root_start_ticks_ = 0;
  int64_t calls_ = 0;
};

// Emits `found`, the Forked event of a process that was already running, and then its directory and program.
// Returns that program's layout, or nothing if the process was in an exec or had gone.
std::optional<Layout> report_existing_process(const Event& found, const CaptureOptions& options,
                                              const EventSink& sink);

}  // namespace ktrace::capture
