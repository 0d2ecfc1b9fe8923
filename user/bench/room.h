// Whether the host can spare what a case needs. A case may take half of what is free, under every limit.
#pragma once

#include "bench/site.h"

namespace ktrace::bench {

// Throws if not. Space is that of `dir`.
void check_room(const Needs& needs, const std::string& dir);

}  // namespace ktrace::bench
