// The two formats for people.
#include "base/text.h"
#include "render/grid.h"

namespace ktrace {
namespace {

constexpr size_t kUsualRows = 20;

std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '<' || c == '>' || c == '&') {
      escaped += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
      continue;
    }
    if (std::string_view("\\`*_[]|~$@#!").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

void write_markdown_row(std::ostream& out, const Grid::Cells& cells) {
  for (const std::string& cell : cells) out << "| " << markdown_text(cell) << ' ';
  out << "|\n";
}

}  // namespace

void write_text(std::ostream& out, const Table& table, const Style& style) {
  write_grid(out, grid_of(table, style.top.value_or(kUsualRows), true), style, "");
  for (const std::string& warning : table.meta.warnings) {
    out << paint(style, Ink::yellow, "warning: " + printable(warning)) << '\n';
  }
}

void write_markdown(std::ostream& out, const Table& table, const Style& style) {
  const Grid grid = grid_of(table, style.top.value_or(kUsualRows), true);
  write_markdown_row(out, grid.header);
  for (size_t at = 0; at < grid.header.size(); ++at) out << (at < grid.numbers ? "|---:" : "|---");
  out << "|\n";
  for (const Grid::Cells& cells : grid.rows) write_markdown_row(out, cells);
  for (const Grid::Cells& cells : grid.footer) write_markdown_row(out, cells);
  for (const std::string& warning : table.meta.warnings) {
    out << "\n**Warning:** " << markdown_text(printable(warning)) << '\n';
  }
}

}  // namespace ktrace
