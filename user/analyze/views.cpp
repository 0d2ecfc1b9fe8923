#include "analyze/views.h"

#include "analyze/near_matches.h"
#include "analyze/sorting.h"
#include "model/headings.h"

namespace ktrace::analyze {
namespace {

constexpr auto kViews = std::to_array<View>({
    {"recipe", by_recipe},
    {"package", by_package},
    {"compile", by_compile},
    {"tool", by_tool},
    {"process", by_process},
    {"syscall", by_syscall},
    {"dir", by_dir},
    {"path", by_path},
    {"chain", by_chain},
    {"idle", by_idle},
});

// People are then shown these warnings in place of the table's headings.
void explain_no_rows(Table& table, const store::Recordings& recordings, const Query& query) {
  Warnings reasons = unmatched_filters(recordings, query);
  if (recordings.empty()) {
    reasons = {Warning{Warning::Kind::empty_period}};
  } else if (reasons.empty() && std::ranges::count(views_of_cost(), query.view, &View::name) > 0) {
    reasons = {Warning{Warning::Kind::no_rows, {}, {query.recipe, query.package}}};
  }
  table.meta.warnings.insert(table.meta.warnings.end(), reasons.begin(), reasons.end());
  table.notable = 0;
  if (!reasons.empty()) table.legend.clear();
}

void always_show(Column& column) {
  column.brief = true;
  column.yields_to = column.usual = {};
}

}  // namespace

std::span<const View> views() { return kViews; }
std::span<const View> views_of_cost() { return views().first(kViews.size() - 2); }

Table report(const store::Recordings& recordings, const Query& query) {
  const auto* view = std::ranges::find(kViews, query.view, &View::name);
  if (view == kViews.end()) throw Error("there is no view named " + query.view, "see ktrace report --help");
  Table table = view->tabulate(recordings, query);
  if (table.size == 0 && (recordings.empty() || query.is_filtered()))
    explain_no_rows(table, recordings, query);
  if (!query.sort.empty()) {
    Column& column = table.columns[sort_column(table, query.sort)];
    always_show(column);
    if (const auto signal = column_called(table, "signal"); signal && column.key == "exit_code")
      always_show(table.columns[*signal]);
  }
  return table;
}

}  // namespace ktrace::analyze
