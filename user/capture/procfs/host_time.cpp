#include "capture/procfs/host_time.h"

#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

namespace ktrace::capture {

std::optional<HostTime> parse_host_time(std::string_view text) {
  constexpr std::string_view kStart = "cpu  ";
  constexpr size_t kIdle = 3, kWaitingForIo = 4, kStolen = 7;
  const size_t end = text.find('\n');
  if (!text.starts_with(kStart) || end == std::string_view::npos) return std::nullopt;
  const auto fields = split(text.substr(kStart.size(), end - kStart.size()), ' ');
  if (fields.size() <= kStolen) return std::nullopt;
  const auto ticks_a_second = static_cast<double>(sysconf(_SC_CLK_TCK));
  HostTime time;
  for (size_t at = 0; at <= kStolen; ++at) {
    const auto ticks = parse_number(fields[at]);
    if (!ticks) return std::nullopt;
    if (at != kIdle && at != kWaitingForIo)
      (at == kStolen ? time.stolen : time.busy) += static_cast<double>(*ticks) / ticks_a_second;
  }
  return time;
}

std::optional<HostTime> read_host_time() { return parse_host_time(read_file("/proc/stat").value_or("")); }

}  // namespace ktrace::capture
