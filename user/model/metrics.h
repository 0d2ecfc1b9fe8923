// The list of metrics. Views, sort keys, JSON and CSV all follow from it.
#pragma once

#include <span>

#include "model/facts.h"
#include "model/table.h"

namespace ktrace::inline model {

// The sum of some images.
struct Totals {
  int64_t processes = 0;
  int64_t execs = 0;
  int64_t running = 0;
  bool partial = false;
  Counters counters;
  Nanos wall{};
  Nanos covered_until = Nanos::min();

  // Images must come in order of starting.
  void add(const Image& image, Nanos start, Nanos end);

  // All but the wall time, since sums overlap.
  Totals& operator+=(const Totals& more);

  // These two read what was not measured as 0.
  [[nodiscard]] int64_t count(Counter counter) const { return counters[counter].value_or(0); }
  [[nodiscard]] Nanos time(Counter counter) const { return counters.time(counter); }

  [[nodiscard]] std::optional<Nanos> kernel_time() const;
};

// What a row's metrics need to know of the whole.
struct Context {
  // The share of system time among ticks, for a row too short to have met one.
  double system_share = 0;
  double sample_period_s = 0;
};

Context context_of(const Totals& whole, std::span<const Run> runs);

struct Metric {
  Column column;
  Value (*of)(const Totals&, const Context&);
};

std::span<const Metric> metrics();

// For a key that is known to exist.
const Metric& metric_named(std::string_view key);

}  // namespace ktrace::inline model
