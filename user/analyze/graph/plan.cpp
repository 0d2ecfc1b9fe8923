#include "analyze/graph/plan.h"

#include <algorithm>
#include <set>

#include "analyze/graph/planner.h"
#include "analyze/meta.h"

namespace ktrace::analyze {
namespace {

constexpr auto kPlanColumns = std::to_array<Column>(
    {{.key = "name", .brief = true, .heading = "plan"},
     {"jobs", Unit::id},
     {"cores", Unit::id, true},
     {"wall_s", Unit::seconds, true},
     {.key = "peak_memory_bytes", .unit = Unit::bytes, .brief = true, .heading = "memory"},
     {"fits", Unit::id, true},
     {.key = "best", .unit = Unit::id, .brief = true}});

}  // namespace

Table plan(const store::Recordings& recordings, const PlanRequest& request, GraphCache& graphs) {
  if (recordings.size() != 1 || recordings[0]->run().is_live())
    throw Error("a plan is of one build, and this is " +
                    std::string(recordings.size() == 1 ? "a live recording" : "not one recording"),
                "name one file that `ktrace -- CMD` made");
  const Run& run = recordings[0]->run();
  Meta meta = meta_of(recordings);
  const size_t cores = request.cores.value_or(static_cast<size_t>(std::max(run.cores, 1)));
  PlanSummary summary{.memory_bytes = request.memory_bytes ? request.memory_bytes : memory_limit_of(run),
                      .recorded_wall_s = to_seconds(run.wall),
                      .recorded_cores = run.cores};
  std::set<size_t> shown(request.jobs.begin(), request.jobs.end());
  std::vector<Row> rows;
  const auto add_row = [&](size_t jobs, const Planner::Outcome* outcome) {
    Row& row = rows.emplace_back(
        Row{"-j" + std::to_string(jobs), static_cast<int64_t>(jobs), static_cast<int64_t>(cores)});
    if (outcome != nullptr)
      row.insert(row.end(), {outcome->wall_s, to_value(outcome->peak_bytes), to_value(outcome->fits),
                             summary.best_jobs == jobs});
    row.resize(kPlanColumns.size());
  };
  if (warn_unless_measured(recordings, Measure::job_tree, meta)) {
    warn_unless_measured(recordings, Measure::memory, meta);
    if (stopped_at_calls(run)) meta.warnings.push_back({Warning::Kind::plan_from_ptrace});
    if (run.oom_kills > 0) meta.warnings.push_back({Warning::Kind::plan_from_oom});
    if (run.wait_status != 0) meta.warnings.push_back({Warning::Kind::plan_from_failure});
    const Graph& graph = graphs.of(recordings[0]);
    Planner planner(graph, cores, summary.memory_bytes);
    if (shown.empty()) shown = planner.spread(graph.slots);
    for (const size_t jobs : shown) planner.at(jobs);
    summary.best_jobs = planner.best();
    for (const size_t jobs : shown) add_row(jobs, &planner.at(jobs));
    summary.recorded_jobs = graph.slots;
    summary.best_fits = summary.best_jobs && planner.at(*summary.best_jobs).fits == true;
    summary.replayed_s =
        planner.wall_s(std::max<size_t>(graph.slots, 1), static_cast<size_t>(std::max(run.cores, 1)));
    meta.critical_path_s = summary.critical_path_s = planner.critical_path_s();
    for (const Node& node : graph.nodes) {
      summary.recipes += node.is_recipe() ? 1 : 0;
      summary.undeclared += node.is_recipe() && !node.declared && node.job->kind != JobKind::step ? 1 : 0;
      summary.guessed_edges += std::ranges::count(node.edges, EdgeKind::guessed, &Edge::kind);
    }
  } else {
    for (const size_t jobs : shown) add_row(jobs, nullptr);
  }
  meta.extras = {{"best_jobs", to_value<int64_t>(summary.best_jobs)},
                 {"memory_bytes", to_value(summary.memory_bytes)},
                 {"replayed_s", meta.critical_path_s ? Value(summary.replayed_s) : Value()},
                 {"guessed_edges", meta.critical_path_s ? Value(summary.guessed_edges) : Value()}};
  Table table = table_in_order("plan", std::move(meta), kPlanColumns, std::move(rows));
  if (table.meta.critical_path_s) table.legend = summary;
  if (table.size == 0) table.notable = 0;
  return table;
}

}  // namespace ktrace::analyze
