// The text files of /proc/PID, and a process's CPU clocks.
#pragma once

#include <sys/types.h>

#include <array>
#include <optional>
#include <string>

#include "model/counters.h"

namespace ktrace::capture {

// Throws unless /proc is there, and numbers processes as we do.
void require_own_procfs();

std::string proc_path(pid_t pid, std::string_view file);

// Addresses that an exec clears, and sets again after that of the environment. Where we may not look, the
// first two are 1.
using Layout = std::array<uint64_t, 4>;

struct ProcStat {
  std::string comm;
  char state = '?';
  pid_t ppid = 0;
  bool has_execed = false, exiting = false, kernel_thread = false;
  int threads = 0;
  int64_t minor_faults = 0, major_faults = 0;
  uint64_t start_ticks = 0;
  uint64_t environment_end = 0;  // 0 in a zombie, early in an exec, and where we may not look.
  Layout layout{};
  std::optional<int> wait_status;  // Of a zombie, if we may look.

  [[nodiscard]] bool ended() const { return (state == 'Z' || state == 'X') && threads <= 1; }
};

std::optional<ProcStat> parse_stat(std::string_view text);
std::optional<ProcStat> read_stat(pid_t pid);

// The number after "key:" at the start of a line, as in the files `status` and `io`.
std::optional<int64_t> keyed_number(std::string_view text, std::string_view key);

// Tells what a process has used since it was last asked: all its threads, and not its children.
class Meter {
 public:
  Meter() = default;
  explicit Meter(const Counters& so_far) : so_far_(so_far) {}

  Counters advance(pid_t pid, const ProcStat& stat);

  // It is there, and has not run since. This is far cheaper to learn than its `stat`.
  [[nodiscard]] bool is_idle(pid_t pid) const;

 private:
  Counters so_far_;
};

}  // namespace ktrace::capture
