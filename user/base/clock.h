// Clocks, and the parsing and printing of times.
#pragma once

#include <sys/resource.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace ktrace::inline base {

using Nanos = std::chrono::nanoseconds;

// How far a time namespace has set CLOCK_MONOTONIC ahead.
Nanos monotonic_offset();

// The host's CLOCK_MONOTONIC, which also stamps the kernel's records.
inline Nanos monotonic_now() {
  return std::chrono::steady_clock::now().time_since_epoch() - monotonic_offset();
}

// Wall-clock time since 1970.
inline Nanos calendar_now() { return std::chrono::system_clock::now().time_since_epoch(); }

// A file's timestamp, which can be so far off that it wraps.
Nanos since_1970(const auto& time) {
  return Nanos(static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 +
                                    static_cast<uint64_t>(time.tv_nsec)));
}

// CPU time used so far. `thread` is the id of a thread of this process, or 0 for the caller.
Nanos thread_cpu_now(int thread = 0);
Nanos process_cpu_now();

// User and system time together.
Nanos cpu_of(const rusage& usage);

inline double to_seconds(Nanos time) { return std::chrono::duration<double>(time).count(); }
inline Nanos from_seconds(double seconds) {
  return std::chrono::floor<Nanos>(std::chrono::duration<double>(seconds));
}

// Formats a time as 2026-01-31T07:00:00Z.
std::string utc_text(Nanos since_1970);

// Parses seconds, or a number with ms, s, m, h or d. At most 100 years.
std::optional<Nanos> parse_duration(std::string_view text);

// Parses a date with an optional time and zone (by default the local one); "today", "yesterday" or "now";
// @SECONDS since 1970; or a duration with a unit, which counts back from `now`.
std::optional<Nanos> parse_time_point(std::string_view text, Nanos now);

}  // namespace ktrace::inline base
