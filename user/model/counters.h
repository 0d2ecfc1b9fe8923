// The raw numbers kept for each image. Each is a column of the recording; metrics.h derives the rest.
// Recordings depend on their order, so a new one goes last.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

namespace ktrace::inline model {

// clang-format off
#define KTRACE_COUNTERS(X) \
  X(run_ns) X(user_tick_ns) X(system_tick_ns) \
  X(syscalls) X(errors) \
  X(stat) X(stat_failed) X(fstat) X(open) X(open_failed) \
  X(access) X(access_failed) X(readlink) X(readlink_failed) \
  X(faults) X(minor_faults) X(major_faults) X(max_rss_bytes) \
  X(lookup_ns) X(io_ns) X(memory_ns) X(fault_ns) X(spawn_ns) X(exit_ns) X(other_ns) \
  X(wait_ns) X(child_wait_ns) X(startup_ns) X(overhead_ns) X(samples) X(timed_faults) \
  X(read_bytes) X(written_bytes) X(queue_ns)
// clang-format on

#define KTRACE_ENUMERATOR(name) name,
#define KTRACE_NAME(name) std::string_view(#name),
enum class Counter : uint8_t { KTRACE_COUNTERS(KTRACE_ENUMERATOR) };
inline constexpr std::array kCounterNames = {KTRACE_COUNTERS(KTRACE_NAME)};
#undef KTRACE_ENUMERATOR
#undef KTRACE_NAME

// A counter is absent until something is added to it, if only 0.
class Counters {
 public:
  [[nodiscard]] std::optional<int64_t> operator[](Counter counter) const {
    const auto index = static_cast<size_t>(counter);
    return present_[index] ? std::optional(values_[index]) : std::nullopt;
  }

  // What was not measured reads as 0.
  [[nodiscard]] std::chrono::nanoseconds time(Counter counter) const {
    return std::chrono::nanoseconds((*this)[counter].value_or(0));
  }

  void add(Counter counter, int64_t amount) {
    const auto index = static_cast<size_t>(counter);
    int64_t& value = values_[index];
    if (counter == Counter::max_rss_bytes) {
      value = std::max(value, amount);
    } else if (__builtin_add_overflow(value, amount, &value)) {
      value = INT64_MAX;
    }
    present_[index] = true;
  }

  Counters& operator+=(const Counters& other) {
    for (size_t index = 0; index < values_.size(); ++index) {
      if (other.present_[index]) add(static_cast<Counter>(index), other.values_[index]);
    }
    return *this;
  }

  // Leaves no counter below 0, and none present that was absent.
  void take_away(const Counters& other) {
    for (size_t index = 0; index < values_.size(); ++index)
      values_[index] -= std::min(values_[index], other.values_[index]);
  }

  void erase(Counter counter) {
    values_[static_cast<size_t>(counter)] = 0;
    present_[static_cast<size_t>(counter)] = false;
  }

  // Leaves what `earlier` did not yet hold. A peak is no sum, so it stays.
  [[nodiscard]] Counters since(Counters earlier) const {
    earlier.erase(Counter::max_rss_bytes);
    Counters rest = *this;
    rest.take_away(earlier);
    return rest;
  }

  bool operator==(const Counters&) const = default;

 private:
  std::array<int64_t, kCounterNames.size()> values_{};
  std::bitset<kCounterNames.size()> present_;
};

}  // namespace ktrace::inline model
