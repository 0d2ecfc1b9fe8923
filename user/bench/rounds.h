// Runs a group's cases: calibrates each, and then interleaves their rounds with rounds of getppid, the
// cheapest system call, which is the "floor" that costs are compared with.
#pragma once

#include "bench/experiment.h"

namespace ktrace::bench {

// The values measured for one figure.
struct Samples {
  std::vector<double> values;  // One per round. Times are in nanoseconds; a rate is nanoseconds per byte.
  std::string skipped, note;
  bool failed = false;  // The case went wrong, as opposed to being unable to run here.
};

struct Measured {
  std::vector<Samples> figures;  // Every figure of every case, in order.
  std::vector<double> floor;     // The time of getppid in each round.
};

struct Schedule {
  int rounds;
  Nanos length;
};

Schedule schedule_of(const BenchSettings& settings);

Measured take_rounds(const Group& group, BenchContext& context, const Schedule& schedule);

// Serializes a result, to pass it from the worker process to ktrace.
std::string pack(const Measured& measured);
Measured unpack(const std::string& bytes);

// One round of getppid.
void call_floor(Round& round);

}  // namespace ktrace::bench
