#include <algorithm>
#include <map>

#include "analyze/findings/rule.h"
#include "analyze/findings/tool_evidence.h"
#include "analyze/graph/triggers.h"
#include "base/path.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

// These targets are meant to do their work whenever they are asked for.
bool is_action(std::string_view target) {
  constexpr auto kActions =
      std::to_array<std::string_view>({"check", "test", "install", "clean", "dist", "run", "bench", "lint"});
  const std::string_view name = base_name(target);
  return name.find('.') == name.npos && std::ranges::any_of(kActions, [&](std::string_view action) {
           return name.find(action) != name.npos;
         });
}

RuleResult find_always_rebuilt(const BuildProfile& build) {
  constexpr auto kMinCpu = 10ms;
  if (build.remakes_all) return {};
  const Graph& graph = *build.graph;
  const std::vector<Trigger> triggers = triggers_in(graph);
  struct Redone {
    int64_t others = 0;
    Nanos cpu{}, wait{};
  };
  std::map<NodeId, Redone> by_first;
  for (const NodeId id : graph.by_start) {
    const Node& node = graph.nodes[id];
    if (!node.is_recipe() || node.outputs.empty() || node.job->kind == JobKind::step) continue;
    const NodeId first = triggers[id].first;
    if (triggers[first].reason != Reason::always || is_action(graph.nodes[first].job->name)) continue;
    Redone& redone = by_first[first];
    redone.others += first != id ? 1 : 0;
    redone.cpu += node.cpu;
    if (node.children.empty())
      redone.wait += std::max(node.end - node.start - node.cpu - node.queue, Nanos());
  }
  RuleResult result;
  for (const auto& [first, redone] : by_first) {
    if (redone.cpu + redone.wait < kMinCpu) continue;
    const std::string effect =
        redone.others > 0 ? ", and so sets off " + counted(redone.others, "other recipe") : "";
    result.contributors.add(recipe_text(build, *graph.nodes[first].job) + " is forced to run" + effect,
                            build.without_probes(redone.cpu), redone.wait);
    result.ceiling += redone.cpu;
  }
  if (result.contributors.empty()) return {};
  for (const BuilderUse& builder : build.builders) result.ceiling += builder.counters.time(Counter::run_ns);
  result.summary =
      "Work is redone whether or not its inputs have changed: " + result.contributors.costliest();
  return result;
}

}  // namespace

Rule always_rebuilt_rule() {
  return {
      .name = "always-rebuilt",
      .needs = Needs::graph_and_files,
      .fix =
          "Give the recipe a real target and real prerequisites. If it must always run, have it write to a "
          "temporary file, and replace its target only if that differs: cmp -s $@.tmp $@ || mv $@.tmp $@. "
          "For ninja, add restat = 1. ktrace why TARGET follows any recipe back.",
      .find = find_always_rebuilt,
  };
}

}  // namespace ktrace::analyze
