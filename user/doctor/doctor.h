// `ktrace doctor`: reports what works on this host, and how to fix what does not.
#pragma once

#include <ostream>

#include "model/table.h"

namespace ktrace::doctor {

// Runs every check. This forks, so call it before any thread starts.
Table diagnose();

// The kernel options that ktrace needs, a row each.
Table kernel_options();

// Writes those options as a fragment to append to a kernel's .config.
void write_kconfig(std::ostream& out);

}  // namespace ktrace::doctor
