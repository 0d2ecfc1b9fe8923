// Runs a group's cases: calibrates each, and then takes their rounds in turn, with those of the floor.
#pragma once

#include "bench/experiment.h"

namespace ktrace::bench {

// Of one figure.
struct Samples {
  std::vector<double> values;  // One a round. Times are in nanoseconds, and a rate is the time of a byte.
  std::string skipped, note;
  bool failed = false;  // As opposed to being unable to run here.
};

struct Measured {
  std::vector<Samples> figures;  // Of each case in turn.
  std::vector<double> floor;     // getppid.
};

struct Schedule {
  int rounds;
  Nanos length;
};

Schedule schedule_of(const Setting& setting);

Measured take_rounds(const Group& group, Site& site, const Schedule& schedule);

// For the way from the worker to ktrace.
std::string pack(const Measured& measured);
Measured unpack(const std::string& bytes);

// One round of getppid.
void call_floor(Round& round);

}  // namespace ktrace::bench
