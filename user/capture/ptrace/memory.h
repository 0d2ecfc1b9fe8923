// Reads from /proc what a process holds, and whether the OOM killer has been at work.
#pragma once

#include <cstdint>
#include <optional>

#include "capture/ptrace/tracee.h"

namespace ktrace::capture {

// Nothing if it has changed little since it was last read. With `freeing`, it is running an exit or an exec.
std::optional<MemoryHeld> read_memory_change(TracedProcess& process, bool freeing = false);

// The kernel counts its OOM kills for the whole host. A process is taken for a victim if it dies of SIGKILL
// within a second or two of one that no other process has been taken for.
class OomCounter {
 public:
  // Call often.
  void forget_old_kills();
  // Nothing if the kernel does not say.
  std::optional<bool> claim_kill();

 private:
  std::optional<int64_t> explained_ = read_kills();
  int64_t a_second_ago_ = explained_.value_or(0);
  Nanos next_reading_{};

  static std::optional<int64_t> read_kills();
};

}  // namespace ktrace::capture
