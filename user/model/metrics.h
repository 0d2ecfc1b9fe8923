// The metrics of metrics.def, as objects.
#pragma once

#include <span>

#include "model/formula.h"
#include "model/table.h"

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

struct MetricOptions {
  enum class Terminal : uint8_t { never, if_wide, always };

  Terminal terminal = Terminal::never;  // Whether text and Markdown show it unasked.
  int page = 0;                         // The page's columns come in the order of this number. 0 for none.
  std::string_view page_heading{};      // If the terminal's heading would not do.
  bool in_sql = true;
};

struct Metric {
  MetricId id;
  Column column;
  Formula formula;
  MetricOptions options;

  [[nodiscard]] Value of(const Totals& totals, const Context& context) const;
};

std::span<const Metric> metrics();
inline const Metric& metric_of(MetricId id) { return metrics()[static_cast<size_t>(id)]; }

// For a key that is known to exist.
const Metric& metric_named(std::string_view key);

// kernel_s, or nothing if some cause was not timed.
std::optional<Nanos> kernel_time(const Totals& totals);

}  // namespace ktrace::inline model
