// At --detail light, calls are counted only in short windows, and the counts are scaled up. This is what the
// source that counts them, the estimator of their errors and the reports must agree on.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <vector>

#include "model/counters.h"
#include "model/metric_id.h"
#include "model/syscalls.h"

namespace ktrace::inline model {

// Time is cut into periods of so many windows' length, and one of those in each, picked at random, is
// counted.
inline constexpr int64_t kWindowWeight = 32;
inline constexpr std::chrono::milliseconds kWindowLength{10};

// The counters of variance are in this unit, or a large host would overflow them within days.
inline constexpr int64_t kVarianceUnit = kWindowWeight * kWindowWeight;

// A count that may be an estimate.
struct EstimatedCount {
  Counter counter, variance;
  MetricId metric, error;
};

inline constexpr auto kEstimatedCounts = std::to_array<EstimatedCount>({
#define ESTIMATED(key) {Counter::key, Counter::key##_variance, MetricId::key, MetricId::key##_error},
#include "model/metrics.def"
});

// What a source says of a stretch of a thread's life in which it did not count every call.
struct WindowCalls {
  uint64_t window = 0;  // The same for all the calls of one window.
  // What fell in the window, unscaled: by call, and for each of kEstimatedCounts. Both are empty if nothing
  // did.
  std::vector<CallCount> calls{};
  std::vector<int64_t> counts{};
  double bare_call_ns = 0, call_added_ns = 0, sample_period_ns = 0;  // As in Costs.
};

}  // namespace ktrace::inline model
