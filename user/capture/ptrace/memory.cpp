#include "capture/ptrace/memory.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/files.h"
#include "base/text.h"

namespace ktrace::capture {

namespace {

int64_t faulted_bytes(pid_t pid) {
  return read_stat(pid).value_or(ProcStat()).minor_faults * sysconf(_SC_PAGESIZE);
}

}  // namespace

void note_memory_at_fork(TracedProcess& parent) {
  constexpr int64_t kLarge = 8 << 20;
  const int64_t anonymous =
      keyed_number(read_file(proc_path(parent.pid, "status")).value_or(""), "RssAnon").value_or(0) * 1024;
  if (anonymous < kLarge) return;
  parent.bytes_at_last_child = anonymous;
  parent.faulted_at_last_child = faulted_bytes(parent.pid);
}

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
    faulted = faulted_bytes(process.pid);
  }
  MemoryHeld held = MemoryHeld::of(anonymous, bytes("VmPTE"), bytes("RssShmem"),
                                   process.execed ? 0 : process.bytes_at_fork, faulted);
  if (process.bytes_at_last_child > 0) {
    held.left_bytes = MemoryHeld::left_since_fork(anonymous, process.bytes_at_last_child,
                                                  faulted_bytes(process.pid) - process.faulted_at_last_child);
  }
  const int64_t total = held.own_bytes + held.shared_bytes + held.left_bytes;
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
