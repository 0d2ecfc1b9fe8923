#include "model/headings.h"

#include <algorithm>

namespace ktrace::inline model {

std::string heading(const Table& table, const Column& column) {
  if (!column.heading.empty()) return std::string(column.heading);
  if (column.key == "name") return table.view;
  if (column.key == "kernel_error_s") return "+/-";
  if (column.key == "processes") return "procs";
  if (!column.key.ends_with("_s")) return std::string(column.key);
  // Seconds drop their suffix, unless another column has that heading: `exit` is a package's exit code.
  const std::string_view stem = column.key.substr(0, column.key.size() - 2);
  return std::string(std::ranges::count(table.columns, stem, &Column::heading) > 0 ? column.key : stem);
}

std::optional<size_t> column_called(const Table& table, std::string_view word) {
  auto found = std::ranges::find(table.columns, word, &Column::key);
  if (found == table.columns.end())
    found =
        std::ranges::find(table.columns, word, [&](const Column& column) { return heading(table, column); });
  if (found == table.columns.end()) return std::nullopt;
  return static_cast<size_t>(found - table.columns.begin());
}

}  // namespace ktrace::inline model
