#include "capture/ptrace/memory.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/files.h"
#include "base/text.h"

namespace ktrace::capture {

std::optional<MemoryHeld> read_memory_change(TracedProcess& process, bool freeing) {
  constexpr int64_t kChangeFraction = 32, kLarge = 8 << 20;
  // Shared pages would count twice if they were freed between this reading and that of a relative.
  const bool gives_up_share = freeing && process.shares_by_fork;
  const std::string status = gives_up_share ? "" : read_file(proc_path(process.pid, "status")).value_or("");
  const auto bytes = [](const std::string& text, std::string_view key) {
    return keyed_number(text, key).value_or(0) * 1024;
  };
  const int64_t anonymous = bytes(status, "RssAnon");
  MemoryHeld held{anonymous + bytes(status, "VmPTE"), 0, bytes(status, "RssShmem")};
  // The kernel walks every page for a process's fair share, so that is read only where a fork can matter.
  const bool walks = process.shares_by_fork && anonymous >= kLarge;
  if (const int64_t share =
          walks ? bytes(read_file(proc_path(process.pid, "smaps_rollup")).value_or(""), "Pss_Anon") : 0) {
    held.own_bytes += share - anonymous;
  } else if (!process.execed) {
    if (process.bytes_at_fork == 0)
      process.bytes_at_fork = anonymous;  // The first reading stands for the fork.
    held.inherited_bytes = std::min(process.bytes_at_fork, anonymous);
    held.own_bytes -= held.inherited_bytes;
  }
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
