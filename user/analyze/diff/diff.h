// What changed from one build to another, and whether that passes some gates.
#pragma once

#include "analyze/diff/change.h"
#include "analyze/query.h"
#include "model/diff.h"

namespace ktrace::analyze {

// The two sides are read on different threads, so each must have come from its own call of open_recordings.
struct DiffSide {
  store::Recordings recordings;
  Query query;  // Its view must be one of cost, and the same on both sides.
};

// Compares all that each side's query chooses.
Diff diff_sides(const std::array<DiffSide, 2>& sides, std::span<const Gate> gates, const Noise& noise = {});

// The same, but where one side has more runs of a package or a command than the other, its earlier ones are
// left out.
Diff diff(const store::Recordings& old_ones, const store::Recordings& new_ones, const Query& query,
          std::span<const Gate> gates);

// The last two finished runs of the query's package in a period. It opens the recordings several times.
using Opener = std::function<store::Recordings(const store::Selection&)>;
Diff diff_last_runs(const Opener& open, const store::Period& period, const Query& query,
                    std::span<const Gate> gates);

// Each package's typical run before a time since 1970, against its typical run after.
Diff diff_split(const store::Recordings& recordings, Nanos time, const Query& query,
                std::span<const Gate> gates);

// The figures of a view that has every metric.
std::vector<Diff::FigureColumn> metric_columns();
// Fills in `totals` and `explanation`, from `before` and `after`.
void compare_totals(Diff& diff, const Noise& noise);

}  // namespace ktrace::analyze
