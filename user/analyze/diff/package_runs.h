// The runs of packages in some recordings, each with its totals, and how much such runs vary.
#pragma once

#include <map>
#include <span>

#include "analyze/query.h"
#include "model/diff.h"

namespace ktrace::analyze {

struct PackageRun {
  std::string id;        // Its `package_run`.
  Nanos start{}, end{};  // Since 1970.
  Figures figures{};
  Mismatch::Method method{};
  bool whole = false;  // It has ended, and all of it is in what was read.
  bool failed = false;
  bool lost_events = false;  // A segment in which it ran lost some that count in a metric.

  // Fit to say what is usual for its package.
  [[nodiscard]] bool is_sound() const { return whole && !failed && !lost_events; }
};

// By the package's name, in order of starting.
using PackageRuns = std::map<std::string, std::vector<PackageRun>>;
PackageRuns package_runs(const store::Recordings& recordings, const Query& query);

// Fewer runs say too little of a spread.
inline constexpr size_t kLeastRunsForSpread = 3;

using RunGroup = std::vector<const PackageRun*>;

// Of the runs that have the figure, in rising order.
std::vector<double> sorted_values(const RunGroup& runs, Figure figure);

// For each figure, the median.
Figures typical_run(const RunGroup& runs);

// For each figure, three standard deviations of one run from its group's median. They are estimated from the
// median deviation, so that one run with cold caches does not hide a change.
Figures spread_within(std::span<const RunGroup> groups);

}  // namespace ktrace::analyze
