// Parses the text files of /proc/PID, and reads a process's CPU clocks.
#pragma once

#include <sys/types.h>

#include <array>
#include <optional>
#include <string>

#include "model/counters.h"

namespace ktrace::capture {

// Throws unless /proc is mounted, and belongs to this process's pid namespace.
void require_own_procfs();

std::string proc_path(pid_t pid, std::string_view file);

// Addresses in a process's memory, which identify one exec. An exec clears them, and sets them again after it
// sets the environment's. Without permission to inspect the process, the first two are 1.
using Layout = std::array<uint64_t, 4>;

struct ProcStat {
  std::string comm;
  char state = '?';
  pid_t ppid = 0;
  bool has_execed = false, exiting = false, kernel_thread = false;
  int threads = 0;
  int64_t minor_faults = 0, major_faults = 0;
  uint64_t start_ticks = 0;
  uint64_t environment_end = 0;  // 0 in a zombie, early in an exec, and without permission to inspect.
  Layout layout{};
  std::optional<int> wait_status;  // Set for a zombie, with permission to inspect.

  [[nodiscard]] bool ended() const { return (state == 'Z' || state == 'X') && threads <= 1; }
};

std::optional<ProcStat> parse_stat(std::string_view text);
std::optional<ProcStat> read_stat(pid_t pid);

// The number after "key:" at the start of a line, as in the files `status` and `io`.
std::optional<int64_t> keyed_number(std::string_view text, std::string_view key);

// Measures what a process has used since the previous call: all its threads, and not its children.
class UsageMeter {
 public:
  UsageMeter() = default;
  explicit UsageMeter(const Counters& so_far) : so_far_(so_far) {}

  Counters advance(pid_t pid, const ProcStat& stat);

  // True if the process exists, and has not run since `advance`. This is far cheaper than reading its `stat`.
  [[nodiscard]] bool is_idle(pid_t pid) const;

 private:
  Counters so_far_;
};

}  // namespace ktrace::capture
