#include "analyze/graph/plan.h"

#include <algorithm>
#include <map>
#include <set>

#include "analyze/graph/simulation.h"
#include "analyze/meta.h"
#include "model/programs.h"

namespace ktrace::analyze {
namespace {

constexpr double kNearBest = 1.03;

constexpr auto kPlanColumns = std::to_array<Column>(
    {{.key = "name", .brief = true, .heading = "plan"},
     {"jobs", Unit::id},
     {"cores", Unit::id, true},
     {"wall_s", Unit::seconds, true},
     {.key = "peak_memory_bytes", .unit = Unit::bytes, .brief = true, .heading = "memory"},
     {"fits", Unit::id, true},
     {.key = "best", .unit = Unit::id, .brief = true}});

class Planner {
 public:
  struct Outcome {
    double wall_s = 0;
    std::optional<int64_t> peak_bytes;
    std::optional<bool> fits;
  };

  Planner(const Graph& graph, size_t cores, std::optional<int64_t> memory_bytes)
      : simulation_(graph),
        cores_(cores),
        memory_bytes_(memory_bytes),
        knows_memory_(!graph.memory.empty()),
        fatal_jobs_(graph.recording->run().oom_kills > 0 ? graph.slots : SIZE_MAX),
        recorded_peak_(graph.recording->run().peak_memory_bytes.value_or(0)) {}

  const Outcome& at(size_t jobs) {
    const auto [known, added] = outcomes_.try_emplace(jobs);
    Outcome& outcome = known->second;
    if (!added) return outcome;
    const Schedule schedule = simulation_.run(jobs, cores_);
    outcome.wall_s = schedule.wall();
    if (knows_memory_) outcome.peak_bytes = simulation_.peak_memory(schedule);
    if (knows_memory_ && memory_bytes_) outcome.fits = outcome.peak_bytes <= memory_bytes_;
    if (fatal_jobs_ != SIZE_MAX && outcome.fits == true) {
      // The victim wanted more than it is known to, so nothing is sure to fit.
      constexpr int64_t kPeakError = 10;
      const bool same_limit = *memory_bytes_ <= recorded_peak_ + recorded_peak_ / kPeakError;
      outcome.fits = jobs >= fatal_jobs_ && same_limit ? std::optional(false) : std::nullopt;
    }
    return outcome;
  }

  // The fewest jobs that fit and come near the best time that fits, of those that have been tried.
  [[nodiscard]] std::optional<size_t> best() const {
    const auto found =
        std::ranges::find_if(outcomes_, [this](const auto& each) { return is_good(each.second); });
    return found != outcomes_.end() ? std::optional(found->first) : std::nullopt;
  }

  // Doubles the jobs until that is past the cores and gains nothing more. Then it finds, by halving, the most
  // that fit and the fewest that are as good as any.
  std::set<size_t> spread(size_t recorded_jobs) {
    constexpr size_t kMostJobs = 4096;
    std::set<size_t> shown = {cores_, 2 * cores_};
    if (recorded_jobs > 0 && recorded_jobs < kUnlimitedJobs) shown.insert(recorded_jobs);
    const double fastest = simulation_.run(SIZE_MAX, cores_).wall();
    for (size_t jobs = 1; jobs <= std::max(kMostJobs, 2 * cores_); jobs *= 2) {
      shown.insert(jobs);
      if (jobs >= 2 * cores_ && at(jobs).wall_s <= fastest * kNearBest) break;
    }
    for (const size_t jobs : shown) at(jobs);
    narrow([](const Outcome& outcome) { return outcome.fits == false; });
    narrow([this](const Outcome& outcome) { return is_good(outcome); });
    if (const auto jobs = best()) shown.insert(*jobs);
    return shown;
  }

  [[nodiscard]] double wall_s(size_t jobs, size_t cores) const { return simulation_.run(jobs, cores).wall(); }
  [[nodiscard]] double critical_path_s() const { return simulation_.run_unlimited().wall(); }

 private:
  [[nodiscard]] bool is_good(const Outcome& outcome) const {
    const auto is_far_better = [&](const auto& other) {
      return other.second.fits != false && other.second.wall_s * kNearBest < outcome.wall_s;
    };
    return outcome.fits != false && std::ranges::none_of(outcomes_, is_far_better);
  }

  // Tries numbers of jobs until the first that passes the test has a neighbour below it that has been tried.
  void narrow(const auto& test) {
    while (true) {
      const auto first = std::ranges::find_if(outcomes_, [&](const auto& each) { return test(each.second); });
      if (first == outcomes_.begin() || first == outcomes_.end() ||
          std::prev(first)->first + 1 == first->first)
        return;
      at((std::prev(first)->first + first->first) / 2);
    }
  }

  Simulation simulation_;
  size_t cores_;
  std::optional<int64_t> memory_bytes_;
  bool knows_memory_;
  size_t fatal_jobs_;  // The build ran out of memory with so many.
  int64_t recorded_peak_;
  std::map<size_t, Outcome> outcomes_;
};

}  // namespace

Table plan(const store::Recordings& recordings, const PlanRequest& request) {
  if (recordings.size() != 1 || recordings[0]->run().is_live())
    throw Error("a plan is of one build, and this is " +
                    std::string(recordings.size() == 1 ? "a live recording" : "not one recording"),
                "name one file that `ktrace -- CMD` made");
  const Run& run = recordings[0]->run();
  Meta meta = meta_of(recordings);
  const size_t cores = request.cores.value_or(static_cast<size_t>(std::max(run.cores, 1)));
  PlanSummary summary{.memory_bytes = request.memory_bytes ? request.memory_bytes : run.memory_bytes,
                      .recorded_wall_s = to_seconds(run.wall),
                      .recorded_cores = run.cores};
  // A limit that killed the build may have been set within it.
  if (run.oom_kills > 0 && !request.memory_bytes)
    summary.memory_bytes = std::min(run.memory_bytes, run.peak_memory_bytes);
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
    if (run.source == SourceKind::ptrace && run.measured.has(Measure::lookup_counts))
      meta.warnings.push_back({Warning::Kind::plan_from_ptrace});
    if (run.oom_kills > 0) meta.warnings.push_back({Warning::Kind::plan_from_oom});
    if (run.wait_status != 0) meta.warnings.push_back({Warning::Kind::plan_from_failure});
    const Graph graph = graph_of(recordings[0]);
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
