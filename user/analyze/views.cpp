#include "analyze/views.h"

#include <algorithm>

#include "analyze/meta.h"
#include "analyze/near_matches.h"
#include "analyze/sorting.h"
#include "analyze/views/groupings.h"
#include "model/headings.h"

namespace ktrace::analyze {
namespace {

template <auto make_grouping>
std::shared_ptr<CostRows> by_images(const ViewInput& input, Meta& meta) {
  return sum_images(input, make_grouping(), meta);
}

std::shared_ptr<CostRows> by_recipe(const ViewInput& input, Meta& meta) {
  return sum_images(input, group_by_recipe(input), meta);
}

// The views of cost come first.
constexpr auto kViews = std::to_array<View>({
    {.name = "recipe", .add_up = by_recipe, .tier = Tier::recipes, .holds_all_work = true},
    {.name = "package",
     .add_up = by_images<group_by_package>,
     .tier = Tier::packages,
     .holds_all_work = true},
    {"compile", by_images<group_by_compile>},
    {.name = "tool", .add_up = by_images<group_by_tool>, .holds_all_work = true},
    {.name = "process", .add_up = by_images<group_by_process>, .holds_all_work = true},
    {.name = "syscall", .add_up = by_syscall, .holds_all_work = true},
    {"dir", by_dir},
    {"path", by_path},
    {.name = "chain", .tabulate = by_critical_path},
    {.name = "idle", .tabulate = by_idle},
    {.name = "critical", .tabulate = by_longest_path},
    {.name = "mapping", .tabulate = by_mapping},
    {.name = "file", .tabulate = by_file},
    {.name = "trigger", .tabulate = by_trigger},
    {.name = "tree", .tabulate = by_tree},
});

// People are then shown these warnings in place of the table's headings.
void explain_no_rows(Table& table, const store::Recordings& recordings, const Query& query) {
  if (table.size > 0 || (!recordings.empty() && !query.is_filtered())) return;
  Warnings reasons = unmatched_filters(recordings, query);
  if (recordings.empty()) {
    if (!recordings.retention && !recordings.lacks_files) reasons = {Warning{Warning::Kind::empty_period}};
  } else if (reasons.empty() && view_named(query.view).add_up != nullptr) {
    reasons = {Warning{Warning::Kind::no_rows, {}, {query.recipe, query.package}}};
  }
  table.meta.warnings.insert(table.meta.warnings.end(), reasons.begin(), reasons.end());
  table.notable = 0;
  if (!reasons.empty() || recordings.empty()) table.legend = {};
}

void always_show(Column& column) {
  column.brief = true;
  column.hidden_if_narrow_by = column.usual = {};
}

void show_sort_column(Table& table, const Query& query) {
  if (query.sort.empty()) return;
  Column& column = table.columns[sort_column(table, query.sort)];
  always_show(column);
  if (const auto signal = column_called(table, "signal"); signal && column.key == "exit_code")
    always_show(table.columns[*signal]);
}

}  // namespace

std::span<const View> views() { return kViews; }

std::span<const View> views_of_cost() {
  return {kViews.begin(), std::ranges::find(kViews, nullptr, &View::add_up)};
}

const View& view_named(std::string_view name) {
  const auto* view = std::ranges::find(kViews, name, &View::name);
  if (view == kViews.end())
    throw Error("there is no view named " + std::string(name), "see ktrace report --help");
  return *view;
}

store::Selection selection_for(const Query& query, const store::Period& period) {
  const View& view = view_named(query.view);
  if (query.recipe.empty()) return {period, view.tier, view.holds_all_work};
  return {period, std::min(view.tier, Tier::recipes), view.tier != Tier::processes};
}

bool lacks_wanted_work(const store::Recordings& recordings, const Query& query) {
  const store::Selection selection = selection_for(query, {});
  return recordings.retention && recordings.retention->lacking(selection.tier) > 0 &&
         (!selection.takes_sums || !query.recipe.empty());
}

CostResult cost_report(const ViewInput& input) {
  const View& view = view_named(input.query.view);
  if (view.add_up == nullptr) throw std::logic_error(input.query.view + " is not a view of cost");
  Meta meta = meta_of(input.recordings);
  const std::shared_ptr<CostRows> rows = view.add_up(input, meta);
  CostResult result = sorted_result(rows, std::move(meta), input.query);
  explain_no_rows(result.table, input.recordings, input.query);
  show_sort_column(result.table, input.query);
  return result;
}

Table report(const store::Recordings& recordings, const Query& query, std::shared_ptr<GraphCache> graphs) {
  const View& view = view_named(query.view);
  if (query.depth && view.tabulate != by_tree)
    throw Error("--depth is for --by tree", "leave it out, or add --by tree");
  if (!graphs) graphs = std::make_shared<GraphCache>();
  Table table;
  if (view.add_up != nullptr) {
    table = cost_report({recordings, query, {}, query.for_people ? nullptr : graphs}).table;
  } else {
    table = view.tabulate({recordings, query, {}, graphs});
    if (table.size == 0 &&
        std::ranges::count(table.meta.warnings, Warning::Kind::not_measured, &Warning::kind) > 0)
      table.notable = 0;
    explain_no_rows(table, recordings, query);
    show_sort_column(table, query);
  }
  if (recordings.size() != 1 || query.for_people) return table;
  if (const auto& path = graphs->longest_path_of(recordings[0])) table.meta.critical_path_s = path->length_s;
  return table;
}

}  // namespace ktrace::analyze
