#include <fmt/format.h>

#include <algorithm>

#include "analyze/findings/concurrency.h"
#include "analyze/findings/rule.h"
#include "analyze/findings/trials.h"
#include "analyze/graph/planner.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

Nanos sleep_of_recipes(const Graph& graph) {
  Nanos sleep{};
  for (const Node& node : graph.nodes) {
    if (node.is_recipe() && node.children.empty()) sleep += node.sleep();
  }
  return sleep;
}

RuleResult find_too_few_jobs(const BuildProfile& build) {
  constexpr auto kMinGain = 50ms;
  const Graph& graph = *build.graph;
  const Run& run = graph.recording->run();
  const auto cores = static_cast<size_t>(std::max(run.cores, 1));
  if (graph.slots == 0 || idle_time(graph) * 10 < build.wall || build.found.contains("memory-pressure"))
    return {};
  Planner planner(graph, cores, run.memory_bytes);
  planner.spread(graph.slots);
  // ptrace's stops look like sleep, which jobs beyond the cores would seem to fill.
  const size_t best = std::min(planner.best().value_or(0), stopped_at_calls(run) ? cores : SIZE_MAX);
  if (best <= graph.slots) return {};
  // Past the number of cores, the simulation finds small gains that it cannot vouch for.
  constexpr double kMostOfTheGain = 0.75;
  const auto gain_at = [&](size_t jobs) { return planner.at(graph.slots).wall_s - planner.at(jobs).wall_s; };
  size_t jobs = cores;
  while (jobs < best && gain_at(jobs) < kMostOfTheGain * gain_at(best)) jobs = std::min(jobs * 2, best);
  if (planner.at(jobs).fits == false) jobs = best;
  const Nanos gain = from_seconds(gain_at(jobs));
  if (gain < kMinGain || gain * 20 < build.wall) return {};
  // With a job for each core, more help only if some sleep. Any other gain is the luck of how the last ones
  // fall.
  if (graph.slots >= cores && sleep_of_recipes(graph) < gain) return {};
  const bool asked =
      std::ranges::any_of(build.builders, [](const BuilderUse& each) { return each.job->slots > 0; });
  RuleResult result{asked || graph.slots > 1
                        ? fmt::format("The build ran {} at a time on {}",
                                      counted(static_cast<int64_t>(graph.slots), "job"),
                                      counted(run.cores, "core"))
                        : fmt::format("The build has no -j, and ran one recipe at a time on {}",
                                      counted(run.cores, "core"))};
  result.contributors.add(fmt::format("waiting for a job slot, by a simulation of -j{}", jobs), {}, gain);
  // No schedule can beat the cores, nor the longest path. A guessed edge may be no edge at all.
  const bool guessed = std::ranges::any_of(graph.nodes, [](const Node& node) {
    return std::ranges::count(node.edges, EdgeKind::guessed, &Edge::kind) > 0;
  });
  const Nanos path = build.without_probes(from_seconds(guessed ? 0 : planner.critical_path_s()));
  result.ceiling = build.wall - std::max(path, build.cpu() / static_cast<int64_t>(cores));
  result.fix = fmt::format(
      "Run it with -j{}. A makefile that leaves out a prerequisite can then fail, or build something else.",
      jobs);
  result.trial = jobs_trial(build, jobs);
  return result;
}

}  // namespace

Rule too_few_jobs_rule() {
  return {
      .name = "too-few-jobs",
      .needs = Needs::graph,
      .clock = Clock::wall,
      .fix = "Run more jobs at once.",
      .find = find_too_few_jobs,
  };
}

}  // namespace ktrace::analyze
