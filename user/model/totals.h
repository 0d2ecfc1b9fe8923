// The sum of some images: what one row of a report is made from.
#pragma once

#include <span>

#include "model/facts.h"
#include "model/run.h"

namespace ktrace::inline model {

struct Totals {
  int64_t processes = 0;
  int64_t execs = 0;
  int64_t running = 0;
  bool partial = false;
  Counters counters;
  Nanos wall{};  // The time during which one of the images was alive.
  Nanos covered_until = Nanos::min();

  // Images must come in order of starting.
  void add(const Image& image, Nanos start, Nanos end);

  // Adds all but the wall time, since rows overlap in time.
  Totals& operator+=(const Totals& more);

  // Some of its calls were counted only in windows.
  [[nodiscard]] bool is_estimated() const { return count(Counter::estimated_ns) > 0; }

  // These two read what was not measured as 0.
  [[nodiscard]] int64_t count(Counter counter) const { return counters[counter].value_or(0); }
  [[nodiscard]] Nanos time(Counter counter) const { return counters.time(counter); }
};

// What a row's metrics need to know of the whole report.
struct Context {
  Counters whole;  // Of all images, also those that no row holds.
  double sample_period_s = 0;
};

Context context_of(const Totals& whole, std::span<const Run> runs);

}  // namespace ktrace::inline model
