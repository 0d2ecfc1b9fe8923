// The views of `ktrace report`. To add one, write its function and give it a row in views.cpp.
#pragma once

#include "analyze/graph/graph_cache.h"
#include "analyze/views/cost_rows.h"
#include "analyze/views/image_scan.h"

namespace ktrace::analyze {

// A view has just one of the two functions.
struct View {
  std::string_view name;
  // A view of cost, whose rows `diff` can compare. The function may add warnings to the Meta.
  std::shared_ptr<CostRows> (*add_up)(const ViewInput&, Meta&) = nullptr;
  // Any other view.
  Table (*tabulate)(const ViewInput&) = nullptr;
  Tier tier = Tier::processes;  // The coarsest that has its rows.
  bool holds_all_work = false;  // Its rows add up to the totals, so the work of thinned segments gets a row.
};

std::span<const View> views();
std::span<const View> views_of_cost();
// Throws if there is none.
const View& view_named(std::string_view name);

// What to open for that query.
store::Selection selection_for(const Query& query, const store::Period& period);

// True if thinning has taken some of the work that the query asks for out of the totals.
bool lacks_wanted_work(const store::Recordings& recordings, const Query& query);

// Several reports of the same recordings can share their `graphs`.
Table report(const store::Recordings& recordings, const Query& query,
             std::shared_ptr<GraphCache> graphs = nullptr);

// The same, with the typed rows. Only for a view of cost.
CostResult cost_report(const ViewInput& input);

std::shared_ptr<CostRows> by_syscall(const ViewInput& input, Meta& meta);
std::shared_ptr<CostRows> by_dir(const ViewInput& input, Meta& meta);
std::shared_ptr<CostRows> by_path(const ViewInput& input, Meta& meta);
Table by_critical_path(const ViewInput& input);
Table by_idle(const ViewInput& input);
Table by_mapping(const ViewInput& input);
Table by_file(const ViewInput& input);
Table by_trigger(const ViewInput& input);
Table by_tree(const ViewInput& input);
Table by_longest_path(const ViewInput& input);

}  // namespace ktrace::analyze
