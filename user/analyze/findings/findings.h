// What is worth fixing, ranked by seconds.
#pragma once

#include "analyze/query.h"

namespace ktrace {

Table findings(const Recordings& recordings);

}  // namespace ktrace
