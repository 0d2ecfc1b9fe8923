// What people see above a column, and may type to name it.
#pragma once

#include "model/table.h"

namespace ktrace::inline model {

std::string heading(const Table& table, const Column& column);

// The place of the column that has this key, or else this heading.
std::optional<size_t> column_called(const Table& table, std::string_view word);

}  // namespace ktrace::inline model
