// Helps with a --recipe or --package that matches nothing.
#pragma once

#include <set>

#include "analyze/query.h"

namespace ktrace::analyze {

// The few names that are most like a glob, the nearest first.
std::vector<std::string> nearest_names(std::string_view pattern, const std::set<std::string>& names);

// A warning for each filter that matches no name in the recordings.
Warnings unmatched_filters(const store::Recordings& recordings, const Query& query);

}  // namespace ktrace::analyze
