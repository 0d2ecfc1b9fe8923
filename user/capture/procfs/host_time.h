// How the time of all the host's CPUs was spent, from /proc/stat.
#pragma once

#include <optional>
#include <string_view>

namespace ktrace::capture {

// In seconds since the boot. A large host's sums pass what Nanos can hold.
struct HostTime {
  double busy = 0;
  double stolen = 0;  // A CPU had work, but the hypervisor ran something else.
};

// Returns nothing if the text is not that of /proc/stat.
std::optional<HostTime> parse_host_time(std::string_view text);
std::optional<HostTime> read_host_time();

}  // namespace ktrace::capture
