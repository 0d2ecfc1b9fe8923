// Turns a group's samples into the rows of the benchmark's table.
#pragma once

#include "bench/rounds.h"
#include "model/table.h"

namespace ktrace::bench {

struct Result {
  std::string name, experiment, unit;
  std::optional<double> min{}, median{}, reference{};
  int64_t rounds = 0;
  std::string skipped{}, note{};
  std::optional<double> syscall_equivalents{};
  std::string baseline{};
  std::optional<double> ratio{}, reference_ratio{};
  std::optional<double> against_min{}, against_median{};
};

std::vector<Result> results_of(std::string_view experiment, const Group& group, const Measured& measured);

// A result in which every case is skipped, for `reason`.
Measured nothing_measured(const Group& group, const std::string& reason);

// With `against`, the table also has the columns of the saved run.
Table table_of(const std::vector<Result>& results, Meta meta, bool against);

}  // namespace ktrace::bench
