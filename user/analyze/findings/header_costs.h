// Estimates what it costs to parse the headers that many compiles share. No source measures that, so it comes
// from which files each compile read, and how long it took.
#pragma once

#include "analyze/findings/build_profile.h"

namespace ktrace::analyze {

struct HeaderCost {
  std::vector<std::string> largest{};  // A few of the headers that go together. The build's own come first.
  int64_t readers = 0;
  int64_t files = 0, bytes = 0;  // Of all the headers that its readers have in common.
  Nanos each{};                  // What parsing those costs one compile.
  Nanos ceiling{};               // The most that it can have cost all of them.
};

// Of the few headers that bring in the most text. The build must have a graph, with files.
std::vector<HeaderCost> header_costs(const BuildProfile& build, int64_t min_readers);

// For each node. Two have the same hash if they read the same versions of the same headers, and wrote none.
std::vector<uint64_t> hashes_of_headers(const Graph& graph);

}  // namespace ktrace::analyze
