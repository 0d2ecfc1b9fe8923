// The CPU time of some processes, as a cost and as a bound on what a fix could save.
#pragma once

#include <algorithm>

#include "model/facts.h"

namespace ktrace::analyze {

// CPU time as it would have been with no probe.
inline Nanos own_cpu(const Counters& counters) {
  return std::max(counters.time(Counter::run_ns) - counters.time(Counter::overhead_ns), Nanos());
}

struct Usage {
  int64_t runs = 0;
  Nanos cpu{};
  Nanos ceiling{};  // With the probes' part, since that is only an estimate.

  void add(const Image& image) {
    runs += image.execed ? 1 : 0;
    cpu += own_cpu(image.counters);
    ceiling += image.counters.time(Counter::run_ns);
  }

  Usage& operator+=(const Usage& more) {
    runs += more.runs;
    cpu += more.cpu;
    ceiling += more.ceiling;
    return *this;
  }
};

}  // namespace ktrace::analyze
