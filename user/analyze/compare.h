// Sets side by side what several sources saw of one run.
#pragma once

#include <span>

#include "model/observation.h"
#include "model/table.h"

namespace ktrace::analyze {

// The first source with the kernel's own time stamps is the reference: it says when each process was born,
// and which program it ran.
Table compare_sources(std::span<const Observation> observations);
Table compare_compiles(std::span<const Observation> observations);

}  // namespace ktrace::analyze
