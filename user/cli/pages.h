// Gathers what the HTML pages of `report` and `diff` hold, and writes them.
#pragma once

#include "cli/commands.h"

namespace ktrace::cli {

// Throws if a page could not be written where the arguments say. Writes nothing.
void check_page_output(const TableArguments& arguments);

void print_report_page(const ReportArguments& arguments);
void print_diff_page(const Table& diff, const TableArguments& arguments);

}  // namespace ktrace::cli
