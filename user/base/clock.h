#pragma once

#include <chrono>
#include <string>

namespace ktrace {

using Nanos = std::chrono::nanoseconds;

// CLOCK_MONOTONIC, which also stamps the probes' records.
inline Nanos monotonic_now() { return std::chrono::steady_clock::now().time_since_epoch(); }

inline double to_seconds(Nanos time) { return std::chrono::duration<double>(time).count(); }

// As 2026-01-31T07:00:00Z.
std::string utc_text(std::chrono::system_clock::time_point time);

}  // namespace ktrace
