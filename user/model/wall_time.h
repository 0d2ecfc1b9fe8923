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
  std::optional<double> unlimited_s{};  // The length of the graph's longest path.
  double length_s = 0;
  double inferred_s = 0;  // The part that is known from timing alone.
  double shared_s = 0;    // The part in which the cores or the job slots were full.
  double kernel_s = 0;    // An upper bound.
};

// What the rows of `ktrace plan` rest on.
struct PlanSummary {
  std::optional<size_t> best_jobs{};  // Nothing if no number of jobs fits.
  std::optional<int64_t> memory_bytes{};
  double recorded_wall_s = 0, critical_path_s = 0;
  double replayed_s = 0;   // The simulation with the recorded jobs and cores, which checks it.
  bool best_fits = false;  // That is known, and not only possible.
  size_t recorded_jobs = 0;
  int recorded_cores = 0;
  int64_t recipes = 0, guessed_edges = 0;
  int64_t undeclared = 0;  // Recipes whose builder did not tell their prerequisites.
};

struct IdleSummary {
  CoreUse use;
  bool any_stretch = false;
  bool filtered = false;
  bool queue_time_known = false;
};

}  // namespace ktrace::inline model
