// The two formats for people.
#include <sstream>

#include "base/text.h"
#include "base/units.h"
#include "render/grid.h"

namespace ktrace {
namespace {

constexpr size_t kUsualRows = 20;
constexpr size_t kWideTerminal = 170;
constexpr size_t kParagraphWidth = 100;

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

// Empty if there is nothing to say.
std::string footnote(const Table& table) {
  std::string note;
  if (const auto share = table.meta.named_share; share && *share < 1)
    note = human_share(*share, 1) + " of the CPU time has a " + table.view + "'s name.";
  if (const auto seconds = table.meta.overhead_s)
    note +=
        (note.empty() ? "" : " ") + ("The probes added about " + human_seconds(*seconds) + " to the build.");
  return note;
}

// True if the row had any.
bool write_paragraphs(std::ostream& out, const Table& table, const Row& row, const Style& style) {
  constexpr std::string_view kIndent = "    ";
  const size_t width =
      std::clamp<size_t>(style.width > 0 ? style.width : kParagraphWidth, 40, kParagraphWidth);
  bool any = false;
  for (size_t at = 0; at < row.size(); ++at) {
    const Column& column = table.columns[at];
    if (!column.paragraph || row[at] == Value()) continue;
    const std::string text = (column.key == "fix" ? "Fix: " : "") + human_value(row[at], column.unit);
    for (const std::string& line : wrapped(text, width - kIndent.size())) out << kIndent << line << '\n';
    any = true;
  }
  return any;
}

}  // namespace

void write_text(std::ostream& out, const Table& table, const Style& style) {
  const bool wide = style.width == 0 || style.width >= kWideTerminal;
  const Grid grid = grid_of(table, {style.top.value_or(kUsualRows), true, wide, false});
  const bool paragraphs = std::ranges::any_of(table.columns, &Column::paragraph);
  std::ostringstream screen;
  write_grid(screen, grid, style, "");
  const std::string lines = std::move(screen).str();
  size_t index = 0;  // The header is line 0.
  bool gap = false;
  for (const std::string_view line : split(lines, '\n')) {
    out << (gap ? "\n" : "") << line << '\n';
    gap = paragraphs && index > 0 && index <= grid.rows.size() &&
          write_paragraphs(out, table, table.row(index - 1), style);
    ++index;
  }
  if (const std::string note = footnote(table); !note.empty())
    out << (paragraphs ? "\n" : "") << paint(style, Ink::faint, note) << '\n';
  for (const std::string& warning : table.meta.warnings) {
    out << paint(style, Ink::yellow, "warning: " + printable(warning)) << '\n';
  }
}

void write_markdown(std::ostream& out, const Table& table, const Style& style) {
  const Grid grid = grid_of(table, {style.top.value_or(kUsualRows), true, true, true});
  write_markdown_row(out, grid.header);
  for (size_t at = 0; at < grid.header.size(); ++at) out << (at < grid.numbers ? "|---:" : "|---");
  out << "|\n";
  for (const Grid::Cells& cells : grid.rows) write_markdown_row(out, cells);
  for (const Grid::Cells& cells : grid.footer) write_markdown_row(out, cells);
  if (const std::string note = footnote(table); !note.empty()) out << '\n' << note << '\n';
  for (const std::string& warning : table.meta.warnings) {
    out << "\n**Warning:** " << markdown_text(printable(warning)) << '\n';
  }
}

}  // namespace ktrace
