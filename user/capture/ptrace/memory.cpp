#include "capture/ptrace/memory.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/files.h"
#include "base/text.h"

namespace ktrace::capture {

std::optional<MemoryHeld> read_memory_change(TracedProcess& process) {
  constexpr int64_t kChangeFraction = 32;
  const std::string status = read_file(proc_path(process.pid, "status")).value_or("");
  const auto bytes = [&](std::string_view key) { return keyed_number(status, key).value_or(0) * 1024; };
  const int64_t anonymous = bytes("RssAnon");
  if (anonymous == 0) return std::nullopt;
  int64_t faulted = 0;
  if (!process.execed) {
    // The first reading stands for the fork. What the process allocated before it shows in its faults.
    if (process.bytes_at_fork == 0) process.bytes_at_fork = anonymous;
    faulted = read_stat(process.pid).value_or(ProcStat()).minor_faults * sysconf(_SC_PAGESIZE);
  }
  const MemoryHeld held = MemoryHeld::of(anonymous, bytes("VmPTE"), bytes("RssShmem"),
                                         process.execed ? 0 : process.bytes_at_fork, faulted);
  const int64_t total = held.own_bytes + held.shared_bytes;
  if (std::abs(total - process.reported_bytes) <= process.reported_bytes / kChangeFraction)
    return std::nullopt;
  process.reported_bytes = total;
  return held;
}

std::optional<int64_t> OomCounter::read_kills() {
  return parse_number(line_after("/proc/vmstat", "oom_kill ").value_or(""));
}

void OomCounter::forget_old_kills() {
  if (!explained_ || monotonic_now() < next_reading_) return;
  next_reading_ = monotonic_now() + std::chrono::seconds(1);
  explained_ = std::max(*explained_, std::exchange(a_second_ago_, read_kills().value_or(0)));
}

std::optional<bool> OomCounter::claim_kill() {
  if (!explained_) return std::nullopt;
  const bool claimed = read_kills() > *explained_;
  *explained_ += claimed ? 1 : 0;
  return claimed;
}

}  // namespace ktrace::capture
