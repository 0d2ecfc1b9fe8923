// The ways in which views group images into rows.
#pragma once

#include "analyze/views/image_sums.h"

namespace ktrace::analyze {

std::unique_ptr<Grouping> group_by_recipe(const ViewInput& input);
std::unique_ptr<Grouping> group_by_package();
std::unique_ptr<Grouping> group_by_compile();
std::unique_ptr<Grouping> group_by_tool();
std::unique_ptr<Grouping> group_by_process();

}  // namespace ktrace::analyze
