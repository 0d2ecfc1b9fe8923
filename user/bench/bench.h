// The entry point of `ktrace bench`: runs the chosen experiments, and returns their table.
#pragma once

#include <string>
#include <vector>

#include "model/table.h"

namespace ktrace::bench {

struct BenchOptions {
  std::vector<std::string> names;  // Empty for all.
  bool quick = false;
  std::string dir, against, recording;
};

struct BenchOutcome {
  Table table;
  int stopped_by = 0;  // The signal, if one cut the run short.
};

// Throws only before any experiment has run. Later failures are recorded in the table.
BenchOutcome bench(const BenchOptions& options);

std::string list_of_experiments();
std::vector<std::string> experiment_names();

}  // namespace ktrace::bench
