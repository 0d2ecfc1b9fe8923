#include <fmt/format.h>

#include "base/text.h"
#include "render/render.h"

namespace ktrace::render {
namespace {

// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
std::string text_cell(std::string_view raw) {
  std::string text = printable(raw);
  const size_t first = text.find_first_not_of(' ');
  if (first != std::string::npos && std::string_view("=+-@").find(text[first]) != std::string_view::npos) {
    text.insert(0, 1, '\'');
  }
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

struct Cell {
  std::string operator()(std::monostate /*null*/) const { return ""; }
  std::string operator()(bool flag) const { return flag ? "true" : "false"; }
  std::string operator()(int64_t whole) const { return std::to_string(whole); }
  std::string operator()(double real) const { return fmt::format("{:.9f}", real); }
  std::string operator()(const std::string& text) const { return text_cell(text); }
  std::string operator()(const std::vector<std::string>& words) const { return text_cell(shell_line(words)); }
};

}  // namespace

void write_csv(std::ostream& out, const Table& table, const Style& style) {
  for (const Column& column : table.columns)
    out << column.object << (column.object.empty() ? "" : "_") << column.key
        << (&column == &table.columns.back() ? '\n' : ',');
  for (size_t index = 0; index < std::min(table.size, style.top.value_or(SIZE_MAX)); ++index) {
    const Row row = table.row(index);
    for (const Value& value : row) out << std::visit(Cell{}, value) << (&value == &row.back() ? '\n' : ',');
  }
}

}  // namespace ktrace::render
