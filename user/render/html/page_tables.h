// The tables that the page holds row by row, since they are no sums of its processes.
#pragma once

#include "render/html/packing.h"
#include "render/html/page.h"

namespace ktrace::render {

// Directories are shown from `home`.
void add_page_table(ColumnGroup& tables, const Table& table, const Page& page, const std::string& home);

}  // namespace ktrace::render
