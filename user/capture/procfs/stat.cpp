#include "capture/procfs/stat.h"

#include <unistd.h>

#include <ctime>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace ktrace::capture {
namespace {

constexpr uint64_t kExiting = 0x4, kForkedWithoutExec = 0x40, kKernelThread = 0x200000;  // The PF_ flags.

// The first two are sums of raw ticks. The times in `stat` are scaled, which hides short system times.
enum class CpuClock : uint8_t { all_ticks, user_ticks, run };

std::optional<int64_t> read_clock(pid_t pid, CpuClock which) {
  const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(pid) << 3U | static_cast<unsigned>(which));
  timespec time{};
  if (clock_gettime(clock, &time) != 0) return std::nullopt;
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

}  // namespace

void require_own_procfs() {
  if (read_link("/proc/self") == std::to_string(getpid())) return;
  throw Error("/proc is missing, or is that of another pid namespace", "mount -t proc proc /proc");
}

std::string proc_path(pid_t pid, std::string_view file) {
  return ("/proc/" + std::to_string(pid) + "/").append(file);
}

// A comm may hold spaces, parentheses and newlines, so the fields start after the last ")".
std::optional<ProcStat> parse_stat(std::string_view text) {
  constexpr size_t kFirst = 3, kLast = 52;  // As proc(5) numbers them.
  const size_t open = text.find('('), close = text.rfind(") ");
  if (close == std::string_view::npos || open > close || !text.ends_with('\n')) return std::nullopt;
  const auto fields = split(text.substr(close + 2, text.size() - close - 3), ' ');
  if (fields.size() <= kLast - kFirst || fields[0].empty()) return std::nullopt;
  const auto field = [&](size_t number) { return parse_number(fields[number - kFirst]).value_or(0); };
  // Without permission to inspect, both the exit code (52) and wchan (35) read as 0.
  const bool status_shown = field(52) != 0 || field(35) != 0;
  return ProcStat{.comm = std::string(text.substr(open + 1, close - open - 1)),
                  .state = fields[0][0],
                  .ppid = static_cast<pid_t>(field(4)),
                  .has_execed = (field(9) & kForkedWithoutExec) == 0,
                  .exiting = (field(9) & kExiting) != 0,
                  .kernel_thread = (field(9) & kKernelThread) != 0,
                  .threads = static_cast<int>(field(20)),
                  .minor_faults = static_cast<int64_t>(field(10)),
                  .major_faults = static_cast<int64_t>(field(12)),
                  .start_ticks = field(22),
                  .environment_end = field(51),
                  .layout = {field(26), field(27), field(28), field(48)},
                  .wait_status = status_shown ? std::optional(static_cast<int>(field(52))) : std::nullopt};
}

std::optional<ProcStat> read_stat(pid_t pid) {
  return parse_stat(read_file(proc_path(pid, "stat")).value_or(""));
}

std::optional<int64_t> keyed_number(std::string_view text, std::string_view key) {
  for (std::string_view line : split(text, '\n')) {
    if (!line.starts_with(key) || !line.substr(key.size()).starts_with(':')) continue;
    line.remove_prefix(std::min(line.find_first_not_of(" \t", key.size() + 1), line.size()));
    if (const auto number = parse_number(line.substr(0, line.find_first_of(" \t"))))
      return static_cast<int64_t>(*number);
  }
  return std::nullopt;
}

bool UsageMeter::is_idle(pid_t pid) const {
  const auto run = read_clock(pid, CpuClock::run);
  return run && run == so_far_[Counter::run_ns];
}

Counters UsageMeter::advance(pid_t pid, const ProcStat& stat) {
  Counters more;
  const auto add_increase = [&](Counter counter, int64_t total) {
    more.add(counter, std::max<int64_t>(total - so_far_[counter].value_or(0), 0));
  };
  add_increase(Counter::minor_faults, stat.minor_faults);
  add_increase(Counter::major_faults, stat.major_faults);
  // The kernel adds a tick only as it adds run time, so an idle process needs one reading.
  if (const auto run = read_clock(pid, CpuClock::run); run && run != so_far_[Counter::run_ns]) {
    add_increase(Counter::run_ns, *run);
    const auto all = read_clock(pid, CpuClock::all_ticks), user = read_clock(pid, CpuClock::user_ticks);
    if (all && user) {
      add_increase(Counter::user_tick_ns, *user);
      add_increase(Counter::system_tick_ns, *all - *user);
    }
  }
  so_far_ += more;
  return more;
}

}  // namespace ktrace::capture
