// The ptrace source's state for each process and thread.
#pragma once

#include <memory>

#include "capture/procfs/stat.h"
#include "model/events.h"

namespace ktrace::capture {

struct TracedProcess {
  ProcessKey key = 0;
  pid_t pid = 0;
  bool started = true;  // The command counts only from its exec.
  bool execed = false;
  bool threaded = false;  // The process has started a thread.
  bool make = false, under_make = false;
  bool checks_files = false;
  int64_t bytes_at_fork = 0, reported_bytes = 0;
  bool shares_by_fork = false;  // Its program has forked, or it is such a copy. A vfork is none.
  bool exiting = false;         // Its only thread has passed its exit stop.
  std::optional<bool> oom_killed{};
  std::string cwd{};
  bool cwd_stale = false;
  UsageDelta used{};  // Not yet reported.
  UsageMeter meter{};

  [[nodiscard]] Event event(decltype(Event::what)&& what) const {
    return {key, pid, monotonic_now(), std::move(what)};
  }
};

struct Tracee {
  pid_t tid = 0;
  std::shared_ptr<TracedProcess> process;
  const Syscall* call = nullptr;  // The call that has begun and not returned, if any.
  Abi abi = Abi::native;
  std::array<uint64_t, 6> arguments{};
  int64_t read_bytes = 0, written_bytes = 0;  // The totals at the last report.
  Nanos queued{};                             // The total at the last report.
};

}  // namespace ktrace::capture
