// The sentences on where a build's wall time went.
#pragma once

#include <string>

#include "model/table.h"
#include "model/wall_time.h"

namespace ktrace::render {

// Each of these is empty if there is nothing to say.

// The summary's line on the cores and on the longest wait.
std::string wall_time_line(const CoreUse& use, const CriticalPathSummary& path, size_t name_width = SIZE_MAX);

std::string legend_text(const Legend& legend);

}  // namespace ktrace::render
