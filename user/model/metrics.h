// The list of metrics. Views, sort keys, JSON and CSV all follow from it.
#pragma once

#include <span>

#include "model/facts.h"
#include "model/table.h"

namespace ktrace {

// The sum of some images.
struct Totals {
  int64_t processes = 0;
  int64_t execs = 0;
  Counters counters;
  Nanos wall{};
  Nanos covered_until = Nanos::min();

  // Images must come in order of starting.
  void add(const Image& image, Nanos start, Nanos end);
};

// What a row's metrics need to know of the whole.
struct Context {
  // The share of system time among ticks, for a row too short to have met one.
  double system_share = 0;
};

Context context_of(const Totals& whole);

struct Metric {
  Column column;
  Value (*of)(const Totals&, const Context&);
};

std::span<const Metric> metrics();

}  // namespace ktrace
