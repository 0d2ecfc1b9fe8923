#include "top/browser.h"

#include <fmt/format.h>

#include <sstream>

#include "analyze/views.h"
#include "base/text.h"
#include "base/units.h"
#include "record/segment_folder.h"
#include "render/grid.h"
#include "store/catalog.h"

namespace ktrace::top {
namespace {

constexpr std::chrono::seconds kRecent(60);
constexpr size_t kMaxRows = 1000;

// The columns to show, by the minimum terminal width that has room for them.
constexpr auto kColumnsByWidth = std::to_array<std::pair<size_t, std::string_view>>({
    {0, "name pid processes running cpu_s kernel_s stat open"},
    {100, "exit_code partial dir package argv"},
    {130, "lookup_s fault_s spawn_s start"},
    {170, "syscalls io_s memory_s exit_s host"},
});

bool is_measured(const Table& table, std::string_view key) {
  for (size_t index = 0; index < table.size; ++index) {
    if (table.row(index)[table.column(key)] != Value()) return true;
  }
  return false;
}

}  // namespace

void Browser::refresh() {
  shows_all_ = want_all_ || !record::is_being_recorded(folder_);
  const store::Period period =
      shows_all_ ? store::Period{} : store::Period{calendar_now() - kRecent, Nanos::max(), true};
  analyze::Query query = levels_.back().query;
  query.sort = sort_;
  query.for_people = true;
  const Table whole = store::skipping_damage([&](const store::DamagedFiles& damaged) {
    return analyze::report(store::open_recordings({folder_}, analyze::selection_for(query, period), damaged),
                           query);
  });
  std::vector<Row> rows(std::min(whole.size, kMaxRows));
  for (size_t index = 0; index < rows.size(); ++index) rows[index] = whole.row(index);
  all_rows_ = whole.size;
  table_ = table_in_order(whole.view, whole.meta, whole.columns, std::move(rows));
}

Row Browser::row_key(size_t index) const {
  const Row row = table_.row(index);
  Row names;
  for (size_t at = 0; at < row.size(); ++at) {
    if (has_word("name dir host pid package_run", table_.columns[at].key)) names.push_back(row[at]);
  }
  return names;
}

size_t Browser::selected() const {
  for (size_t index = 0; levels_.back().selection && index < table_.size; ++index) {
    if (row_key(index) == levels_.back().selection) return index;
  }
  return 0;
}

std::string Browser::text(std::string_view key) const {
  const Row row = table_.row(selected());
  const auto* held = std::get_if<std::string>(&row[table_.column(key)]);
  return held != nullptr ? *held : "";
}

void Browser::move(ptrdiff_t rows) {
  if (table_.size == 0) return;
  const auto place = std::clamp<ptrdiff_t>(static_cast<ptrdiff_t>(selected()) + rows, 0,
                                           static_cast<ptrdiff_t>(table_.size) - 1);
  levels_.back().selection = row_key(static_cast<size_t>(place));
}

void Browser::step_sort(ptrdiff_t step) {
  const ptrdiff_t count = std::ssize(sortable_);
  if (count == 0) return;
  const std::string_view now = !sort_.empty()                    ? sort_
                               : is_measured(table_, "kernel_s") ? std::string_view("kernel_s")
                                                                 : "system_s";
  const ptrdiff_t place = std::ranges::find(sortable_, now) - sortable_.begin();
  sort_ = sortable_[static_cast<size_t>((place + count + step) % count)];
  levels_.back().selection.reset();
}

bool Browser::open() {
  if (table_.size == 0 || table_.view == "process") return false;
  move(0);
  const std::string run = text("package_run");
  Level next{{"recipe", "", run.empty() ? std::string(kNoRow) : run},
             levels_.back().breadcrumb + " > " + printable(text("name"))};
  if (table_.view == "recipe") next.query = {"process", text("name"), next.query.package, text("dir")};
  levels_.push_back(std::move(next));
  return true;
}

bool Browser::press(Key key, size_t page_rows) {
  switch (key) {
    case Key::up:
    case Key::down:
      move(key == Key::up ? -1 : 1);
      return false;
    case Key::page_up:
    case Key::page_down:
      move((key == Key::page_up ? -1 : 1) * static_cast<ptrdiff_t>(page_rows));
      return false;
    case Key::sort_left:
    case Key::sort_right:
      step_sort(key == Key::sort_left ? -1 : 1);
      return true;
    case Key::open:
      return open();
    case Key::back:
      if (levels_.size() > 1) levels_.pop_back();
      return true;
    case Key::recipes:
      levels_ = {levels_[0].query.view == "package" ? Level{{"recipe"}, "recipes"}
                                                    : Level{{"package"}, "packages"}};
      return true;
    default:
      want_all_ = !want_all_;
      return true;
  }
}

Screenful Browser::page(size_t width, size_t rows) {
  Table table = table_;
  const bool timed = is_measured(table, "kernel_s");
  sortable_.clear();
  for (Column& column : table.columns) {
    const std::string_view key = column.key == "system_s" && !timed ? "kernel_s" : column.key;
    column.brief = column.key == sort_ || std::ranges::any_of(kColumnsByWidth, [&](const auto& from) {
                     return width >= from.first && has_word(from.second, key);
                   });
    if (column.key == "package" && !levels_.back().query.package.empty()) column.brief = false;
    if (column.key == "dir" && table.view == "process") column.brief = false;
    column.hidden_if_narrow_by = {};
    if (column.brief && column.unit != Unit::text && column.unit != Unit::id &&
        is_measured(table, column.key))
      sortable_.push_back(column.key);
  }
  sortable_.emplace_back("name");
  std::ostringstream screen;
  render::write_grid(screen, render::grid_of(table, {.top = table.size}), {std::nullopt, false, width}, "");
  const std::string text = screen.str();
  const auto lines = split(text, '\n');

  const size_t selection = selected();
  first_shown_ = std::clamp(first_shown_, selection >= rows ? selection - rows + 1 : 0, selection);
  Screenful page{fmt::format("{}: {}, {}, by {}", levels_.back().breadcrumb,
                             counted(static_cast<int64_t>(all_rows_), "row"),
                             shows_all_ ? "all that is recorded" : "running in the last minute",
                             !sort_.empty() ? sort_
                             : timed        ? "kernel_s"
                                            : "system_s"),
                 std::string(lines.at(0)),
                 {},
                 selection - first_shown_,
                 {}};
  for (size_t index = first_shown_; index < std::min(table.size, first_shown_ + rows); ++index)
    page.rows.emplace_back(lines.at(index + 1));
  if (table.meta.lost > 0)
    page.notes.push_back(counted(table.meta.lost, "event was", "events were") + " lost.");
  if (std::ranges::any_of(table.meta.recordings, [](const Run& run) {
        return run.is_live() && !run.measured.has(Measure::every_command);
      }))
    page.notes.emplace_back("Without BPF there are no system calls and no make targets.");
  if (table.meta.may_hold_estimates())
    page.notes.push_back(std::string(render::kEstimateMark) + " marks an estimate.");
  if (const auto share = table.meta.named_share)
    page.notes.push_back(human_share(*share, 1) + " of the CPU time has a " + table.view + "'s name.");
  return page;
}

}  // namespace ktrace::top
