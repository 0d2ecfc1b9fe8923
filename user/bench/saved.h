// A result that `ktrace bench --format json` wrote earlier.
#pragma once

#include "bench/results.h"

namespace ktrace::bench {

struct Saved {
  Conditions conditions;
  std::vector<Result> results;  // Only the names, units, minimums and medians.
};

// Each throws if it is no such thing.
Saved parse_saved(std::string bytes, const std::string& name);
Saved read_saved(const std::string& path);

// Gives each of `results` the figures of the same case. False if none had any.
bool set_beside(const Saved& saved, std::span<Result> results);

}  // namespace ktrace::bench
