#include <fmt/format.h>

#include <algorithm>

#include "analyze/findings/concurrency.h"
#include "analyze/findings/rule.h"
#include "analyze/findings/tool_evidence.h"
#include "analyze/findings/trials.h"
#include "analyze/graph/planner.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

RuleResult find_memory_pressure(const BuildProfile& build) {
  constexpr double kNearlyFull = 0.8;
  const Graph& graph = *build.graph;
  const Run& run = graph.recording->run();
  const int64_t peak = run.peak_memory_bytes.value_or(0);
  const bool killed = run.oom_kills > 0;
  if (!killed && !(run.memory_bytes &&
                   static_cast<double>(peak) >= kNearlyFull * static_cast<double>(*run.memory_bytes)))
    return {};
  RuleResult result;
  const Node& largest = *std::ranges::max_element(graph.nodes, {}, &Node::peak_bytes);
  const std::string holder = largest.is_recipe()
                                 ? fmt::format("; {} alone held {}", recipe_text(build, *largest.job),
                                               human_bytes(largest.peak_bytes))
                                 : "";
  if (killed) {
    result.summary = "The build ran out of memory" + (peak > 0 ? " at " + human_bytes(peak) : "") + holder;
    for (const Node& node : graph.nodes) {
      if (node.oom_killed && node.ran())
        result.contributors.add("the OOM killer ended " + recipe_text(build, *node.job), {},
                                node.end - node.start);
    }
  } else {
    // Pages that were reclaimed must be read in again.
    result.summary = fmt::format("The build held {} of the {} that it could use{}", human_bytes(peak),
                                 human_bytes(run.memory_bytes.value_or(0)), holder);
    Nanos waited{};
    for (const auto& [name, tool] : build.tools) waited += tool.use_of(kFaultRow).count.wait;
    const auto jobs =
        static_cast<int64_t>(std::clamp<size_t>(graph.slots, 1, static_cast<size_t>(std::max(run.cores, 1))));
    result.contributors.add(
        "waiting for " + counted(build.totals.count(Counter::major_faults), "major fault"), {},
        std::min(waited / jobs, idle_time(graph)));
  }
  result.ceiling = build.wall;
  if (graph.slots <= 1 || graph.memory.empty()) return result;
  Planner planner(
      graph, static_cast<size_t>(std::max(run.cores, 1)),
      static_cast<int64_t>(kNearlyFull * static_cast<double>(memory_limit_of(run).value_or(peak))));
  planner.spread(graph.slots);
  size_t jobs = std::clamp<size_t>(planner.best().value_or(1), 1, graph.slots - 1);
  // What a victim would have grown to is not known.
  if (killed) jobs = std::min(jobs, graph.slots / 2);
  result.fix = fmt::format(
      "Run fewer jobs at once, such as -j{}, or give the build more memory. ktrace plan gives the peak for "
      "each -j.",
      jobs);
  result.trial = jobs_trial(build, jobs);
  return result;
}

}  // namespace

Rule memory_pressure_rule() {
  return {
      .name = "memory-pressure",
      .needs = Needs::graph,
      .clock = Clock::wall,
      .fix = "Give the build more memory, or split its largest recipe.",
      .find = find_memory_pressure,
  };
}

}  // namespace ktrace::analyze
