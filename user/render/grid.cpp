#include "render/grid.h"

#include <fmt/format.h>

#include <cmath>

#include "base/path.h"
#include "base/text.h"
#include "base/units.h"

namespace ktrace::render {
namespace {

constexpr size_t kGap = 2;
constexpr size_t kNarrowestText = 16;
constexpr size_t kWidestText = 100;

std::vector<size_t> shown_columns(const Table& table, const std::vector<Row>& rows, const GridShape& shape) {
  const auto informative = [&](size_t index) {
    return std::ranges::any_of(rows, [&](const Row& row) {
      const Column& column = table.columns[index];
      return row[index] != Value() &&
             (column.usual.empty() || human_value(row[index], column.unit) != column.usual);
    });
  };
  std::vector<size_t> shown;
  for (size_t index = 0; index < table.columns.size(); ++index) {
    const Column& column = table.columns[index];
    if (!column.brief || (column.paragraph && !shape.paragraphs)) continue;
    const bool yields = !column.hidden_if_narrow_by.empty() &&
                        (rows.empty() || informative(table.column(column.hidden_if_narrow_by)));
    if ((informative(index) || rows.empty()) && (shape.wide || !yields)) shown.push_back(index);
  }
  std::stable_partition(shown.begin(), shown.end(),
                        [&](size_t index) { return table.columns[index].unit != Unit::text; });
  return shown;
}

// A count is an estimate in the rows where its column KEY_error is not null.
std::optional<size_t> error_column(const Table& table, const Column& column) {
  const std::string key = std::string(column.key) + "_error";
  const auto found = std::ranges::find_if(table.columns, [&](const Column& each) {
    return each.key == key && each.object == column.object && each.unit == Unit::count;
  });
  if (found == table.columns.end()) return std::nullopt;
  return static_cast<size_t>(found - table.columns.begin());
}

// Takes from the widest text column until the grid fits, or none can give more.
std::vector<size_t> column_widths(const Grid& grid, size_t room) {
  std::vector<size_t> widths(grid.header.size());
  for (const auto* part : {&grid.rows, &grid.footer}) {
    for (const Grid::Cells& cells : *part) {
      for (size_t at = 0; at < cells.size(); ++at)
        widths[at] = std::max(widths[at], display_width(cells[at]));
    }
  }
  size_t total = 0;
  for (size_t at = 0; at < widths.size(); ++at) {
    widths[at] = std::clamp(widths[at], grid.header[at].size(), kWidestText);
    total += widths[at] + (at > 0 ? kGap : 0);
  }
  for (; room > 0 && total > room && grid.numbers < widths.size(); --total) {
    size_t& widest = *std::ranges::max_element(std::span(widths).subspan(grid.numbers));
    if (widest <= kNarrowestText) break;
    --widest;
  }
  return widths;
}

}  // namespace

std::string home_of(const Table& table) {
  const std::vector<Run>& runs = table.meta.recordings;
  return runs.size() == 1 && !runs[0].is_live() ? runs[0].cwd : table.home;
}

void shorten_directory(const Table& table, const std::string& home, Row& row) {
  const auto column = std::ranges::find(table.columns, "dir", &Column::key);
  if (column == table.columns.end() || home.empty()) return;
  Value& value = row[static_cast<size_t>(column - table.columns.begin())];
  if (const auto* dir = std::get_if<std::string>(&value)) value = std::string(path_below(home, *dir));
}

std::string paint(const Style& style, Ink ink, const std::string& text) {
  return style.colour ? fmt::format("\033[{}m{}\033[0m", static_cast<int>(ink), text) : text;
}

std::string human_value(const Value& value, Unit unit) {
  if (const auto* text = std::get_if<std::string>(&value)) return printable(*text);
  if (const auto* words = std::get_if<std::vector<std::string>>(&value)) return printable(shell_line(*words));
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "yes" : "no";
  if (const auto* real = std::get_if<double>(&value))
    return unit == Unit::number  ? human_number(*real)
           : unit == Unit::share ? human_share(*real, 1)
                                 : human_seconds(*real);
  const auto* whole = std::get_if<int64_t>(&value);
  if (whole == nullptr) return "-";
  return unit == Unit::id      ? std::to_string(*whole)
         : unit == Unit::bytes ? human_bytes(*whole)
                               : human_count(*whole);
}

std::string count_text(int64_t count, std::optional<double> error) {
  if (!error) return human_count(count);
  return fmt::format("{}{} +/- {}", kEstimateMark, human_count(count), human_count(std::llround(*error)));
}

std::optional<std::string> estimates_note(const Table& table) {
  const auto has_error = [&](const Column& column) { return error_column(table, column).has_value(); };
  if (!table.meta.may_hold_estimates() || std::ranges::none_of(table.columns, has_error)) return std::nullopt;
  return std::string(kEstimateMark) + " marks an estimate, and --format json gives its error.";
}

Grid grid_of(const Table& table, const GridShape& shape) {
  std::vector<Row> rows(std::min(shape.top, table.size));
  for (size_t index = 0; index < rows.size(); ++index) rows[index] = table.row(index);
  for (const std::string home = home_of(table); Row & row : rows) shorten_directory(table, home, row);
  const std::vector<size_t> shown = shown_columns(table, rows, shape);

  Grid grid;
  std::vector<std::optional<size_t>> errors(table.columns.size());
  for (const size_t index : shown) {
    errors[index] = error_column(table, table.columns[index]);
    grid.header.push_back(heading(table, table.columns[index]));
    grid.numbers += table.columns[index].unit != Unit::text ? 1U : 0U;
  }
  const auto cells_of = [&](const Row& row) {
    Grid::Cells cells;
    for (const size_t index : shown) {
      const Column& column = table.columns[index];
      const bool rise = column.difference && as_number(row[index]) > 0;
      const bool estimate = errors[index] && row[*errors[index]] != Value() && row[index] != Value();
      cells.push_back(std::string(estimate ? kEstimateMark : "") + (rise ? "+" : "") +
                      human_value(row[index], column.unit));
    }
    return cells;
  };
  const auto add_sum = [&](size_t first, const std::string& label) {
    Grid::Cells cells = cells_of(table.sum_from ? table.sum_from(first) : Row(table.columns.size()));
    for (size_t at = 0; at < shown.size(); ++at) {
      if (cells[at] == "-" || table.columns[shown[at]].unit == Unit::id) cells[at].clear();
    }
    cells.at(grid.numbers) = label;
    grid.footer.push_back(std::move(cells));
  };
  std::ranges::transform(rows, std::back_inserter(grid.rows), cells_of);
  if (rows.size() < table.size) {
    add_sum(rows.size(), fmt::format("({} {})", human_count(static_cast<int64_t>(table.size - rows.size())),
                                     rows.size() >= table.notable ? "same" : "more"));
  }
  if (shape.total && table.sum_from && table.size > 1) add_sum(0, "(total)");
  return grid;
}

void write_grid(std::ostream& out, const Grid& grid, const Style& style, std::string_view indent) {
  const auto widths = column_widths(grid, style.width > indent.size() ? style.width - indent.size() : 0);
  const auto line_of = [&](const Grid::Cells& cells) {
    std::string line;
    for (size_t at = 0; at < cells.size(); ++at) {
      const std::string text = elide(cells[at], widths[at]);
      const std::string padding(widths[at] - std::min(widths[at], display_width(text)), ' ');
      line.append(at < grid.numbers ? padding : text)
          .append(at < grid.numbers ? text : padding)
          .append(kGap, ' ');
    }
    return line.substr(0, line.find_last_not_of(' ') + 1);
  };
  out << indent << paint(style, Ink::bold, line_of(grid.header)) << '\n';
  for (const Grid::Cells& cells : grid.rows) out << indent << line_of(cells) << '\n';
  for (const Grid::Cells& cells : grid.footer)
    out << indent << paint(style, Ink::faint, line_of(cells)) << '\n';
}

}  // namespace ktrace::render
