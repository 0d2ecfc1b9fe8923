#include "render/html/page_tables.h"

#include "base/text.h"
#include "render/wall_time.h"
#include "render/warnings.h"

namespace ktrace::render {
namespace {

enum class Use : uint8_t { none, script, shown };

// A diff also shows both sides of the time that changes most plainly: a package's wall time, or CPU time.
bool shows_both_sides(const Table& table, const Column& column) {
  const auto is_shown_change = [&](const Column& each) { return each.brief && each.key == column.key; };
  return has_word("wall_s cpu_s", column.key) && std::ranges::any_of(table.columns, is_shown_change);
}

Use use_of(const Table& table, const Column& column) {
  if (column.brief || column.key == "costliest_reader") return Use::shown;
  if (!column.object.empty() && shows_both_sides(table, column)) return Use::shown;
  const bool is_error = column.key.ends_with("_error") && table.meta.may_hold_estimates();
  return is_error || has_word("package_run depth jobs", column.key) ? Use::script : Use::none;
}

std::string page_key(const Column& column) {
  return std::string(column.object) + (column.object.empty() ? "" : ".") + std::string(column.key);
}

Json column_json(const Table& table, const Column& column, Use use) {
  const std::string side = column.object.empty() ? "" : " " + std::string(column.object);
  return {{"key", page_key(column)},
          {"heading", heading(table, column) + side},
          {"unit", name_of(column.unit)},
          {"signed", column.difference},
          {"hidden", use == Use::script}};
}

// The legend, and the warnings that the top of the page does not have.
Json notes_of(const Table& table, const Page& page) {
  Json notes = Json::array();
  if (const std::string legend = legend_text(table.legend); !legend.empty() && !table.headline)
    notes.push_back(printable(legend));
  for (const Warning& warning : table.meta.warnings) {
    if (std::ranges::count(page.meta.warnings, warning) == 0)
      notes.push_back("Warning: " + printable(warning_text(warning)) + ".");
  }
  return notes;
}

}  // namespace

void add_page_table(ColumnGroup& tables, const Table& table, const Page& page, const std::string& home) {
  Json columns = Json::array(), total = Json::object();
  std::vector<std::pair<size_t, Json>> kept;  // The place of each column, and its cells.
  const Row sums = table.sum_from && table.size > 0 ? table.sum_from(0) : Row();
  for (size_t at = 0; at < table.columns.size(); ++at) {
    const Column& column = table.columns[at];
    const Use use = use_of(table, column);
    if (use == Use::none) continue;
    columns.push_back(column_json(table, column, use));
    kept.emplace_back(at, Json::array());
    if (!sums.empty() && column.unit != Unit::text && column.unit != Unit::id)
      total[page_key(column)] = page_json(sums[at]);
  }
  // Package runs come in order of starting.
  const bool of_runs = table.view == "package";
  const size_t rows = std::min(table.size, of_runs ? kMostPageRuns : kMostPageRows);
  for (size_t index = 0; index < rows; ++index) {
    Row row = table.row(of_runs ? table.size - rows + index : index);
    shorten_directory(table, home, row);
    for (auto& [at, cells] : kept) cells.push_back(page_json(row[at]));
  }
  for (size_t place = 0; place < kept.size(); ++place)
    columns[place]["cells"] = std::move(kept[place].second);
  tables.add("view", table.view);
  tables.add("size", static_cast<int64_t>(table.size));
  tables.add_json("notes", notes_of(table, page));
  tables.add_json("columns", std::move(columns));
  tables.add_json("total", sums.empty() ? Json() : std::move(total));
}

}  // namespace ktrace::render
