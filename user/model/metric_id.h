// Names the metrics of metrics.def in code. metrics.h has their definitions.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace ktrace::inline model {

// A metric's place in metrics().
enum class MetricId : uint8_t {
#define METRIC(key, ...) key,
#include "model/metrics.def"
};

inline constexpr size_t kMetricCount = std::to_array({
#define METRIC(key, ...) MetricId::key,
#include "model/metrics.def"
                                                     })
                                           .size();

}  // namespace ktrace::inline model
