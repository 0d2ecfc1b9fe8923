#include "capture/procfs/queue_time.h"

#include <filesystem>

#include "base/files.h"
#include "base/text.h"

namespace ktrace::capture {

// The fields are the time on a CPU, the time in a run queue, and the number of turns.
std::optional<Nanos> read_queue_time(pid_t thread) {
  const std::string text = read_file(proc_path(thread, "schedstat")).value_or("");
  const auto fields = split(text, ' ');
  const auto queued = fields.size() >= 3 ? parse_number(fields[1]) : std::nullopt;
  return queued ? std::optional(Nanos(*queued)) : std::nullopt;
}

std::map<pid_t, Nanos> read_queue_times(pid_t pid, const ProcStat& stat) {
  std::map<pid_t, Nanos> times;
  const auto add = [&](pid_t thread) {
    if (const auto time = read_queue_time(thread)) times[thread] = *time;
  };
  if (stat.threads <= 1) {
    add(pid);
    return times;
  }
  std::error_code error;
  for (std::filesystem::directory_iterator each(proc_path(pid, "task"), error), end; !error && each != end;
       each.increment(error)) {
    add(static_cast<pid_t>(parse_number(each->path().filename().native()).value_or(0)));
  }
  return times;
}

std::optional<Nanos> QueueMeter::advance(pid_t pid, const ProcStat& stat) {
  // Reading a thread takes about a hundredth of this.
  constexpr std::chrono::milliseconds kPausePerThread(1);
  const Nanos now = monotonic_now();
  if (stat.threads > 1 && now < next_reading_) return std::nullopt;
  next_reading_ = now + kPausePerThread * stat.threads;
  auto totals = read_queue_times(pid, stat);
  if (totals.empty()) return std::nullopt;
  Nanos more{};
  for (const auto& [thread, total] : totals) more += std::max(total - so_far_[thread], Nanos());
  so_far_ = std::move(totals);
  return more;
}

}  // namespace ktrace::capture
