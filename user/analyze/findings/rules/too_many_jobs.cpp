#include <fmt/format.h>

#include <algorithm>

#include "analyze/findings/rule.h"
#include "analyze/findings/trials.h"
#include "analyze/graph/planner.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

RuleResult find_too_many_jobs(const BuildProfile& build) {
  constexpr int64_t kMinQueueing = 2;  // Times the CPU time.
  const Graph& graph = *build.graph;
  const Run& run = graph.recording->run();
  const auto cores = static_cast<size_t>(std::max(run.cores, 1));
  const Nanos queue = build.totals.time(Counter::queue_ns);
  if (graph.slots <= 2 * cores + 2 || queue < build.cpu() * kMinQueueing ||
      build.found.contains("memory-pressure"))
    return {};
  Planner planner(graph, cores, run.memory_bytes);
  planner.spread(graph.slots);
  const size_t jobs = std::clamp(planner.best().value_or(cores), cores, 2 * cores);
  if (jobs * 2 > graph.slots) return {};
  const Planner::Outcome recorded = planner.at(graph.slots), fewer = planner.at(jobs);
  RuleResult result{
      fmt::format("{} on {} made recipes queue for a CPU for {}",
                  graph.slots < kUnlimitedJobs ? fmt::format("-j{}", graph.slots) : "-j with no limit",
                  counted(run.cores, "core"), human_time(queue))};
  const std::string memory =
      fewer.peak_bytes && run.peak_memory_bytes
          ? fmt::format(", which would hold {} and not {}", human_bytes(*fewer.peak_bytes),
                        human_bytes(*run.peak_memory_bytes))
          : "";
  const double delay = std::max(recorded.wall_s - fewer.wall_s, 0.0);
  result.contributors.add(fmt::format("delay against a simulation of -j{}{}", jobs, memory), {},
                          from_seconds(delay));
  // The simulation does not know what the jobs cost each other in the CPU's caches.
  result.ceiling = build.wall;
  result.fix = fmt::format(
      "Run it with -j{}. That needs less memory, and leaves the CPU's caches to fewer jobs.", jobs);
  result.trial = jobs_trial(build, jobs);
  return result;
}

}  // namespace

Rule too_many_jobs_rule() {
  return {
      .name = "too-many-jobs",
      .needs = Needs::graph,
      .clock = Clock::wall,
      .fix = "Run fewer jobs at once.",
      .find = find_too_many_jobs,
  };
}

}  // namespace ktrace::analyze
