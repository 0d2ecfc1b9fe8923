#include "model/table.h"

#include <sys/wait.h>

#include <stdexcept>

namespace ktrace::inline model {

std::optional<double> as_number(const Value& value) {
  if (const auto* whole = std::get_if<int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

Value exit_code_of(std::optional<int> wait_status) {
  return wait_status && WIFEXITED(*wait_status) ? Value(int64_t{WEXITSTATUS(*wait_status)}) : Value();
}

Value signal_of(std::optional<int> wait_status) {
  return wait_status && WIFSIGNALED(*wait_status) ? Value(int64_t{WTERMSIG(*wait_status)}) : Value();
}

bool Meta::may_hold_estimates() const {
  return std::ranges::any_of(recordings,
                             [](const Run& run) { return run.measured.has(Measure::call_estimates); });
}

size_t Table::column(std::string_view key) const {
  const auto found = std::ranges::find(columns, key, &Column::key);
  if (found == columns.end()) throw std::logic_error("no column named " + std::string(key));
  return static_cast<size_t>(found - columns.begin());
}

Table table_in_order(std::string view, Meta meta, std::span<const Column> columns, std::vector<Row> rows) {
  Table table{std::move(view), std::move(meta), {columns.begin(), columns.end()}, rows.size(), {}, {}};
  table.row = [rows = std::move(rows)](size_t index) { return rows[index]; };
  return table;
}

}  // namespace ktrace::inline model
