#include "model/totals.h"

#include <algorithm>

namespace ktrace::inline model {

void Totals::add(const Image& image, Nanos start, Nanos end) {
  processes += image.forked ? 1 : 0;
  execs += image.execed ? 1 : 0;
  running += image.end ? 0 : 1;
  partial |= image.partial;
  counters += image.counters;
  start = std::max(start, covered_until);
  if (end > start) {
    wall += end - start;
    covered_until = end;
  }
}

Totals& Totals::operator+=(const Totals& more) {
  processes += more.processes;
  execs += more.execs;
  running += more.running;
  partial |= more.partial;
  counters += more.counters;
  return *this;
}

Context context_of(const Totals& whole, std::span<const Run> runs) {
  Context context{whole.counters};
  for (const Run& run : runs)
    context.sample_period_s = std::max(context.sample_period_s, run.costs.sample_period / 1e9);
  return context;
}

}  // namespace ktrace::inline model
