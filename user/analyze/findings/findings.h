// What is worth fixing, ranked by seconds.
#pragma once

#include "analyze/query.h"

namespace ktrace::analyze {

Table findings(const store::Recordings& recordings);

}  // namespace ktrace::analyze
