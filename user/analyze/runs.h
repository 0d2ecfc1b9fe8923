// The table of `ktrace runs`.
#pragma once

#include "model/table.h"

namespace ktrace::analyze {

// A row for each file, in the order given. One that cannot be read gets a warning instead.
Table runs_table(const std::vector<std::string>& paths);

}  // namespace ktrace::analyze
