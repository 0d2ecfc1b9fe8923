#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyze/findings/concurrency.h"
#include "analyze/findings/rule.h"
#include "analyze/findings/tool_evidence.h"
#include "analyze/findings/trials.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

// The time for which none of its children was running.
Nanos own_time(const Graph& graph, const Node& node) {
  Nanos time = node.gap_at_end;
  for (const NodeId child : node.children) time += graph.nodes[child].gap_before;
  return time;
}

// Each moment of the wall time is shared among the recipes that were running. A script round the builders,
// and a
// $(shell) call, hold up all that comes after them.
std::map<NodeId, Nanos> wall_shares_of(const BuildProfile& build) {
  const Graph& graph = *build.graph;
  std::map<NodeId, Nanos> shares;
  for_each_stretch(graph, [&](Nanos start, Nanos end, const std::set<NodeId>& running) {
    for (const NodeId id : running) {
      if (build.waits.contains(id)) shares[id] += (end - start) / std::ssize(running);
    }
  });
  for (const auto& [id, wait] : build.waits) {
    const Node& node = graph.nodes[id];
    if (node.inline_call ? !build.found.contains("make-shell") : !node.children.empty())
      shares[id] = own_time(graph, node);
  }
  for (const Node& node : graph.nodes) {
    if (node.inline_call) shares.erase(node.parent);
  }
  return shares;
}

RuleResult find_waiting(const BuildProfile& build) {
  constexpr auto kMinCost = 100ms;
  const Graph& graph = *build.graph;
  struct Waits {
    int64_t recipes = 0;
    Nanos cost{}, longest{};
    const Node* node = nullptr;
  };
  std::map<std::pair<std::string, std::string>, Waits> by_call;
  RuleResult result;
  Nanos all{};
  for (const auto& [id, share] : wall_shares_of(build)) {
    const Node& node = graph.nodes[id];
    const LongestWait& wait = build.waits.at(id);
    const Nanos length = own_time(graph, node), sleep = length - node.cpu - node.queue;
    const bool known = (build.found.contains("fsync") && wait.call->name.find("sync") != std::string::npos) ||
                       (build.found.contains("slow-filesystem") && wait.call->cause == Cause::lookup);
    // That the command itself slept is no news.
    if (known || (id == kRoot && wait.tool == program_of(build) && wait.call->name.ends_with("sleep")) ||
        sleep * 3 <= length)
      continue;
    Waits& waits = by_call[{wait.tool, wait.call->name}];
    const Nanos cost = std::chrono::floor<Nanos>(share * (to_seconds(sleep) / to_seconds(length)));
    ++waits.recipes;
    waits.cost += cost;
    all += cost;
    result.ceiling += length + kMaxRecipeOverhead;
    if (sleep > waits.longest) std::tie(waits.longest, waits.node) = std::pair(sleep, &node);
  }
  // While the other recipes keep the cores busy, a wait costs nothing.
  const Nanos cost = std::min(all, idle_time(graph));
  if (cost < kMinCost || cost * 20 < build.wall) return {};
  for (const auto& [key, waits] : by_call) {
    const std::string where = key.second == kFaultRow ? "for pages to be read from disk" : "in " + key.second;
    const std::string recipes =
        waits.node->inline_call    ? ", in a $(shell) call"
        : !waits.node->is_recipe() ? ""
        : waits.recipes == 1       ? ", for " + recipe_text(build, *waits.node->job)
                                   : fmt::format(", for {} and {} more", recipe_text(build, *waits.node->job),
                                                 human_count(waits.recipes - 1));
    result.contributors.add(fmt::format("{} waited {}{}", excerpt(key.first), where, recipes), {},
                            std::chrono::floor<Nanos>(waits.cost * (to_seconds(cost) / to_seconds(all))));
  }
  result.summary = "The cores were idle while " + result.contributors.costliest();
  return result;
}

}  // namespace

Rule waiting_rule() {
  return {
      .name = "waiting",
      .needs = Needs::graph_and_timed_calls,
      .clock = Clock::wall,
      .fix =
          "Find what it waits for, such as a timer, a lock, a server or a cold disk, and take that out of "
          "the build or let other recipes run meanwhile. ktrace report --by syscall --sort wait_s lists the "
          "waits.",
      .find = find_waiting,
  };
}

}  // namespace ktrace::analyze
