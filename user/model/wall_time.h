// Where the wall time of some recordings went, in a few numbers. render/wall_time.cpp words them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"

namespace ktrace::inline model {

// All times are summed over the cores.
struct CoreUse {
  std::optional<int> cores;  // Unless the recordings had different numbers.
  double capacity_s = 0;
  std::optional<double> busy_s;    // Unless CPU time was not measured.
  std::optional<double> denied_s;  // What the build queued for and did not get, if that is enough to matter.
};

struct CriticalPathSummary {
  struct Wait {
    std::string recipe;
    Nanos length{};
  };

  std::vector<Wait> longest;  // The few recipes that the build waited longest for, the longest first.
  double length_s = 0;
  double inferred_s = 0;  // The part that is known from timing alone.
  double shared_s = 0;    // The part in which the cores or the job slots were full.
  double kernel_s = 0;    // An upper bound.
};

struct IdleSummary {
  CoreUse use;
  bool any_stretch = false;
  bool filtered = false;
  bool queue_time_known = false;
};

}  // namespace ktrace::inline model
