// The two formats for people: text and Markdown.
#include <algorithm>
#include <sstream>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "render/grid.h"
#include "render/wall_time.h"
#include "render/warnings.h"

namespace ktrace::render {
namespace {

constexpr size_t kUsualRows = 20;
constexpr size_t kWideTerminal = 170;
constexpr size_t kParagraphWidth = 100;

size_t rows_shown(const Table& table, const Style& style) {
  return style.top.value_or(std::min(kUsualRows, table.notable));
}

// The table's warnings say why it is empty, and bare headings would add nothing.
bool is_only_warnings(const Table& table) {
  return table.size == 0 && table.notable == 0 && !table.meta.warnings.empty();
}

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

std::string retention_sentence(const Retention& retention) {
  constexpr ByTier<std::string_view> kRows = {{"processes", "recipes", "package runs"}};
  std::vector<std::string> parts;
  for (const Tier tier : kTiers) {
    if (const auto since = retention.since[tier])
      parts.push_back(std::string(kRows[tier]) + " since " + utc_text(*since));
  }
  return "Kept: " + join(parts, ", ") + ".";
}

// Empty if there is nothing to say.
std::string footnote(const Table& table) {
  if (is_only_warnings(table)) return "";
  const Meta& meta = table.meta;
  std::vector<std::string> sentences;
  if (const auto share = meta.named_share; share && *share < 1)
    sentences.push_back(human_share(*share, 1) + " of the CPU time has a " + table.view + "'s name.");
  if (const auto seconds = meta.overhead_s) {
    const bool live = std::ranges::any_of(meta.recordings, &Run::is_live);
    sentences.push_back("The probes added about " + human_seconds(meta.rows_overhead_s.value_or(*seconds)) +
                        (meta.rows_overhead_s ? " to this work."
                         : live               ? " to all that was recorded."
                                              : " to the build."));
  }
  if (const auto marks = estimates_note(table)) sentences.push_back(*marks);
  if (meta.retention && (meta.retention->earlier_deleted || meta.retention->lacking(Tier::processes) > 0))
    sentences.push_back(retention_sentence(*meta.retention));
  return join(sentences, " ");
}

void write_paragraph(std::ostream& out, const std::string& text, std::string_view indent,
                     const Style& style) {
  const size_t width =
      std::clamp<size_t>(style.width > 0 ? style.width : kParagraphWidth, 40, kParagraphWidth);
  for (const std::string& line : wrapped(text, width - indent.size())) out << indent << line << '\n';
}

std::vector<std::string> paragraphs_of(const Table& table, size_t index) {
  std::vector<std::string> paragraphs;
  const Row row = table.row(index);
  for (size_t at = 0; at < row.size(); ++at) {
    const Column& column = table.columns[at];
    if (!column.paragraph || row[at] == Value()) continue;
    paragraphs.push_back(std::string(column.label) + human_value(row[at], column.unit));
  }
  return paragraphs;
}

// In a section, neighbours that have the same paragraphs share them, and no name is cut.
void write_text_rows(std::ostream& out, const Table& table, const Style& style, bool in_section) {
  const bool wide = style.width == 0 || style.width >= kWideTerminal;
  const Grid grid = grid_of(table, {rows_shown(table, style), true, wide, false});
  std::ostringstream screen;
  write_grid(screen, grid, {style.top, style.colour, in_section ? 0 : style.width}, "");
  const std::string lines = std::move(screen).str();
  size_t number = 0, sharing = 0;  // The header is line 0.
  bool gap = false;
  for (const std::string_view line : split(lines, '\n')) {
    out << (std::exchange(gap, false) ? "\n" : "") << line << '\n';
    const size_t next = number++;
    if (next == 0 || next > grid.rows.size()) continue;
    const auto paragraphs = paragraphs_of(table, next - 1);
    ++sharing;
    if (in_section && next < grid.rows.size() && paragraphs == paragraphs_of(table, next)) continue;
    const std::string lead = sharing > 1 ? "(" + std::to_string(sharing) + " rows) " : "";
    for (const std::string& paragraph : paragraphs) write_paragraph(out, lead + paragraph, "    ", style);
    gap = !in_section && !paragraphs.empty();
    sharing = 0;
  }
}

void write_markdown_rows(std::ostream& out, const Table& table, const Style& style) {
  const Grid grid = grid_of(table, {rows_shown(table, style), true, true, true});
  write_markdown_row(out, grid.header);
  for (size_t at = 0; at < grid.header.size(); ++at) out << (at < grid.numbers ? "|---:" : "|---");
  out << "|\n";
  for (const Grid::Cells& cells : grid.rows) write_markdown_row(out, cells);
  for (const Grid::Cells& cells : grid.footer) write_markdown_row(out, cells);
}

void write_markdown_warnings(std::ostream& out, const Meta& meta) {
  for (const Warning& warning : meta.warnings)
    out << "\n**Warning:** " << markdown_text(printable(warning_text(warning))) << '\n';
}

// This is for a job's summary or a review, so the answer comes first, and what few will need is folded away.
void write_markdown_with_headline(std::ostream& out, const Table& table, const Headline& headline,
                                  Style style) {
  constexpr size_t kFewRows = 10;
  out << "## " << markdown_text(printable(headline.title)) << "\n\n**"
      << markdown_text(printable(headline.verdict)) << "** " << markdown_text(printable(headline.reason))
      << '\n';
  style.top = style.top.value_or(std::min(kFewRows, table.notable));
  if (*style.top > 0) write_markdown_rows(out << '\n', table, style);
  write_markdown_warnings(out, table.meta);
  for (const Table& annex : table.annexes) {
    if (annex.size == 0) continue;
    out << "\n<details><summary>" << annex.view << "</summary>\n\n";
    write_markdown_rows(out, annex, {annex.size});
    out << "\n</details>\n";
  }
}

// Calls `write` with each section, its rows, and a style that shows them all, or the top of each.
void for_sections(const Table& table, Style style, const auto& write) {
  style.top = style.top.value_or(table.size);
  size_t first = 0;
  for (const Section& section : table.sections) {
    const auto row = [&table, first](size_t index) { return table.row(first + index); };
    write(section, Table{table.view, {}, table.columns, section.size, row, {}}, style);
    first += section.size;
  }
}

// Each list of a benchmark's conditions, as a title and printable text.
std::vector<std::pair<std::string, std::string>> conditions_of(const Meta& meta) {
  std::vector<std::pair<std::string, std::string>> lists;
  for (const auto& [title, conditions] :
       {std::pair{"Conditions", &meta.conditions}, {"The other's conditions", &meta.against_conditions}}) {
    std::vector<std::string> items;
    for (const auto& [key, value] : *conditions)
      items.push_back(printable(key) + ": " + human_value(value, Unit::number));
    if (!items.empty()) lists.emplace_back(title, join(items, "; "));
  }
  return lists;
}

}  // namespace

void write_text(std::ostream& out, const Table& table, const Style& style) {
  if (table.sections.empty() && !is_only_warnings(table)) write_text_rows(out, table, style, false);
  for_sections(table, style, [&](const Section& section, const Table& rows, const Style& whole) {
    out << paint(style, Ink::bold, section.name + ": " + section.question) << '\n';
    write_text_rows(out, rows, whole, true);
    if (!section.answer.empty()) write_paragraph(out, "Answer: " + printable(section.answer), "", style);
    out << '\n';
  });
  for (const Table& annex : table.annexes) {
    if (annex.size > 0) write_text_rows(out << '\n', annex, {annex.size, style.colour, style.width}, false);
  }
  if (const std::string legend = legend_text(table.legend); !legend.empty())
    write_paragraph(out << (table.sections.empty() ? "\n" : ""), legend, "", style);
  for (const auto& [title, list] : conditions_of(table.meta)) {
    out << paint(style, Ink::bold, title) << '\n';
    write_paragraph(out, list, "  ", style);
  }
  const bool paragraphs = std::ranges::any_of(table.columns, &Column::paragraph);
  if (const std::string note = footnote(table); !note.empty())
    out << (paragraphs ? "\n" : "") << paint(style, Ink::faint, note) << '\n';
  for (const Warning& warning : table.meta.warnings) {
    out << paint(style, Ink::yellow, "warning: " + printable(warning_text(warning))) << '\n';
  }
  for (const auto& [lead, command] : table.suggestions) {
    write_paragraph(out << '\n', printable(lead), "", style);
    out << "  " << paint(style, Ink::bold, printable(command)) << '\n';
  }
}

void write_markdown(std::ostream& out, const Table& table, const Style& style) {
  if (table.headline) return write_markdown_with_headline(out, table, *table.headline, style);
  if (table.sections.empty() && !is_only_warnings(table)) write_markdown_rows(out, table, style);
  for_sections(table, style, [&](const Section& section, const Table& rows, const Style& whole) {
    out << "### " << markdown_text(section.name + ": " + section.question) << "\n\n";
    write_markdown_rows(out, rows, whole);
    out << '\n' << markdown_text(printable(section.answer)) << (section.answer.empty() ? "" : "\n\n");
  });
  for (const Table& annex : table.annexes) {
    if (annex.size > 0) write_markdown_rows(out << '\n', annex, {annex.size});
  }
  if (const std::string legend = legend_text(table.legend); !legend.empty())
    out << (table.sections.empty() ? "\n" : "") << markdown_text(legend) << "\n\n";
  for (const auto& [title, list] : conditions_of(table.meta))
    out << "**" << title << ":** " << markdown_text(list) << "\n\n";
  if (const std::string note = footnote(table); !note.empty()) out << '\n' << markdown_text(note) << '\n';
  write_markdown_warnings(out, table.meta);
  for (const auto& [lead, command] : table.suggestions)
    out << '\n' << markdown_text(printable(lead)) << "\n\n    " << printable(command) << '\n';
}

}  // namespace ktrace::render
