#include "model/totals.h"

#include <algorithm>

namespace ktrace::inline model {

void Totals::add(const Image& image, Nanos start, Nanos end) {
  const Image::Sum own = image.sum.value_or(Image::Sum{image.forked, image.execed, 1, Nanos::max()});
  processes += own.processes;
  execs += own.execs;
  running += image.end ? 0 : own.running;
  partial |= image.partial;
  counters += image.counters;
  start = std::max(start, covered_until);
  if (end > start) {
    wall += std::min(end - start, own.alive);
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
