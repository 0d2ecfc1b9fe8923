// The finding that every build has: what all its lookups cost. It has no one fix; the rules name the parts
// that can be saved.
#pragma once

#include "analyze/findings/build_profile.h"
#include "model/findings.h"

namespace ktrace::analyze {

Finding lookups_finding(const BuildProfile& build);

}  // namespace ktrace::analyze
