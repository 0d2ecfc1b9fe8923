// Tells from /proc which processes a scope holds, and what those that were already running are.
#pragma once

#include "capture/procfs/stat.h"
#include "model/source.h"

namespace ktrace::capture {

class ScopeReader {
 public:
  explicit ScopeReader(Scope scope);

  // By itself, whatever its parent is.
  [[nodiscard]] bool holds(pid_t pid, const ProcStat& stat) const;
  // For the child of a process that is watched.
  [[nodiscard]] bool is_elsewhere(pid_t pid) const;

  // Calls `take_up` on each process that is in the scope and not watched, parents first. Forks and execs
  // bring most to light sooner, so only one call in ten looks.
  void search(const std::function<bool(pid_t)>& is_watched,
              const std::function<void(pid_t, const ProcStat&)>& take_up);

 private:
  Scope scope_;
  uint64_t root_start_ticks_ = 0;
  int64_t calls_ = 0;
};

// Passes on `found`, the Forked event of a process that was already running, and then what that is running.
// Gives that program's layout, or nothing if the process was between two programs or had gone.
std::optional<Layout> introduce(const Event& found, const CaptureOptions& options, const EventSink& sink);

}  // namespace ktrace::capture
