// Explains the largest parts of a build's CPU time and wall time, whether or not a rule has found fault with
// them.
#pragma once

#include "analyze/findings/build_profile.h"
#include "model/findings.h"

namespace ktrace::analyze {

std::vector<LargeCost> largest_costs(const BuildProfile& build);

}  // namespace ktrace::analyze
