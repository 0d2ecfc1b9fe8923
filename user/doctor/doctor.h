// What works on this host, what does not, and the fix.
#pragma once

#include <ostream>

#include "model/table.h"

namespace ktrace::doctor {

// Forks, so call it before any thread starts.
Table diagnose();

// The kernel options that ktrace needs, a row each.
Table kernel_options();

// The same, as a fragment to append to a .config.
void write_kconfig(std::ostream& out);

}  // namespace ktrace::doctor
