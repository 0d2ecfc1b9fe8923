// Reads the results that `ktrace bench --format json` wrote earlier, for --against.
#pragma once

#include "bench/results.h"

namespace ktrace::bench {

struct SavedResults {
  Conditions conditions;
  std::vector<Result> results;  // Only the names, units, minimums and medians.
};

// These throw if the input is not such a result.
SavedResults parse_saved(std::string bytes, const std::string& name);
SavedResults read_saved(const std::string& path);

// Copies each saved case's figures into the matching row of `results`. Returns false if no row got any.
bool attach_saved_figures(const SavedResults& saved, std::span<Result> results);

}  // namespace ktrace::bench
