// The metrics of metrics.def, as objects.
#pragma once

#include <span>

#include "model/formula.h"
#include "model/metric_id.h"
#include "model/table.h"

namespace ktrace::inline model {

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

// The most time, at 95% confidence, that sampling with this period can have missed in a row with no sample.
double missed_seconds(double sample_period_s);

// kernel_s, or nothing if some cause was not timed.
std::optional<Nanos> kernel_time(const Counters& counters);
inline std::optional<Nanos> kernel_time(const Totals& totals) { return kernel_time(totals.counters); }

}  // namespace ktrace::inline model
