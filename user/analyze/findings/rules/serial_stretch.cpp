#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analyze/findings/concurrency.h"
#include "analyze/findings/rule.h"
#include "analyze/findings/tool_evidence.h"
#include "base/path.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

constexpr const char* kStartSooner =
    "Have it start sooner: make and ninja go mostly by the order in which prerequisites are listed, so list "
    "it first. Or split it.";

// A time in which at most half of the cores had a recipe to run.
struct SerialStretch {
  Nanos start{}, end{};
  Nanos length{}, idle{};  // Without its breaks; and the part of that which the idle cores stand for.
  std::map<NodeId, Nanos> recipes{};
};

std::vector<SerialStretch> serial_stretches(const Graph& graph) {
  constexpr auto kLongestBreak = 30ms;
  const auto cores = static_cast<double>(graph.recording->run().cores);
  std::vector<SerialStretch> stretches;
  for_each_stretch(graph, [&](Nanos start, Nanos end, const std::set<NodeId>& running) {
    if (running.empty() || static_cast<double>(running.size()) * 2 > cores) return;
    double threads = 0;
    for (const NodeId id : running) {
      const Node& node = graph.nodes[id];
      // configure has a rule of its own.
      if (node.job->kind == JobKind::step) return;
      threads += std::max(std::round(to_seconds(node.cpu) / to_seconds(node.end - node.start)), 1.0);
    }
    if (threads * 2 > cores) return;
    if (stretches.empty() || start - stretches.back().end > kLongestBreak) stretches.push_back({start});
    SerialStretch& stretch = stretches.back();
    stretch.end = end;
    stretch.length += end - start;
    stretch.idle += std::chrono::floor<Nanos>((end - start) * (1 - threads / cores));
    for (const NodeId id : running) stretch.recipes[id] += end - start;
  });
  return stretches;
}

std::string edge_evidence(const Graph& graph, const Node& waiter) {
  const Edge& edge = waiter.after;
  switch (edge.kind) {
    case EdgeKind::declared:
      return "which has it as a prerequisite";
    case EdgeKind::observed:
      return edge.file != kNoFile ? "which reads " + excerpt(base_name(graph.files.path_of(edge.file)))
                                  : "which reads its output";
    case EdgeKind::order:
      return "which a script runs after it";
    case EdgeKind::slot:
    case EdgeKind::guessed:
      break;
  }
  if (waiter.job->is_loose()) return "which started only then, though it reads none of its output";
  return "which declares no need of it: look for .NOTPARALLEL, .WAIT, a pool, or a sub-make with -j1";
}

// What waited for the recipe, or for a builder above it that ended with it.
std::string waiters_evidence(const BuildProfile& build, NodeId awaited) {
  constexpr auto kLongestUnwinding = 50ms;
  const Graph& graph = *build.graph;
  std::set<NodeId> enders;
  for (NodeId id = awaited; id != kRoot && graph.nodes[id].end < graph.nodes[awaited].end + kLongestUnwinding;
       id = graph.nodes[id].parent)
    enders.insert(id);
  const Node* first = nullptr;
  for (const NodeId id : graph.by_start) {
    const Node& node = graph.nodes[id];
    if (first == nullptr && node.is_recipe() && enders.contains(node.after.from) &&
        node.after.kind != EdgeKind::slot)
      first = &node;
  }
  const Node& node = graph.nodes[awaited];
  std::string late = node.after.from != kNoNode && node.after.kind == EdgeKind::slot
                         ? fmt::format(", which got a job slot only at {}", human_time(node.start))
                         : "";
  if (first != nullptr)
    return fmt::format("{}, and held up {}, {}", late, recipe_text(build, *first->job),
                       edge_evidence(graph, *first));
  if (!late.empty() || node.after.from == kNoNode) return late;
  return ", which could not start before " + recipe_text(build, *graph.nodes[node.after.from].job) +
         " had ended";
}

// Stretches that have the same longest recipe are one.
std::map<NodeId, SerialStretch> by_longest_recipe(const std::vector<SerialStretch>& stretches) {
  std::map<NodeId, SerialStretch> joined;
  for (const SerialStretch& stretch : stretches) {
    const NodeId longest =
        std::ranges::max_element(stretch.recipes, {}, [](const auto& each) { return each.second; })->first;
    SerialStretch& sum = joined.try_emplace(longest, SerialStretch{stretch.start}).first->second;
    sum.end = stretch.end;
    sum.length += stretch.length;
    sum.idle += stretch.idle;
    for (const auto& [id, time] : stretch.recipes) sum.recipes[id] += time;
  }
  return joined;
}

// Some recipe must be the last. Another order helps only if those that took its slot were much shorter.
bool is_straggler(const Graph& graph, const Node& last) {
  Nanos others{};
  int64_t count = 0;
  for (const Node& node : graph.nodes) {
    if (!node.is_recipe() || !node.children.empty() || node.start >= last.start) continue;
    others += node.unqueued();
    ++count;
  }
  return last.unqueued() * count >= others * 2;
}

// What the stretch would still take if its work were spread over all the cores.
Nanos time_on_all_cores(const Graph& graph, const SerialStretch& stretch) {
  double cpu_s = 0;
  for (const auto& [id, time] : stretch.recipes) {
    const Node& node = graph.nodes[id];
    cpu_s += to_seconds(time) * to_seconds(node.cpu) / to_seconds(node.end - node.start);
  }
  return from_seconds(cpu_s / graph.recording->run().cores);
}

RuleResult find_serial_stretch(const BuildProfile& build) {
  constexpr auto kMinLength = 250ms;
  constexpr int64_t kMinRecipes = 3;
  const Graph& graph = *build.graph;
  if (build.found.contains("too-few-jobs") ||
      std::ranges::count_if(graph.nodes, &Node::is_recipe) < kMinRecipes)
    return {};
  RuleResult result;
  Nanos costliest{};
  for (const auto& [longest, stretch] : by_longest_recipe(serial_stretches(graph))) {
    if (stretch.length < kMinLength || stretch.length * 20 < build.wall) continue;
    const Node& node = graph.nodes[longest];
    const Nanos time = stretch.recipes.at(longest);
    const bool alone = time * 2 >= stretch.length;
    const bool late = node.after.from != kNoNode && node.after.kind == EdgeKind::slot;
    if (late && alone && !is_straggler(graph, node)) continue;
    const std::string name = recipe_text(build, *node.job);
    result.contributors.add(
        fmt::format("between {} and {}{}: {}, in {}{}", human_time(stretch.start), human_time(stretch.end),
                    alone ? "" : fmt::format(", where the longest took {}", human_time(time)), name,
                    excerpt(node.busiest_tool), waiters_evidence(build, longest)),
        {}, stretch.idle);
    result.ceiling += stretch.end - stretch.start - (alone ? Nanos() : time_on_all_cores(graph, stretch));
    if (stretch.idle <= costliest) continue;
    costliest = stretch.idle;
    result.summary =
        alone ? fmt::format("{} ran for {} with the other cores idle", name, human_time(time))
              : fmt::format("{} ran one after another for {}, with the other cores idle",
                            counted(std::ssize(stretch.recipes), "recipe"), human_time(stretch.length));
    const bool order_helps = late && (node.start - graph.nodes[node.parent].start) * 2 >= stretch.idle;
    result.fix = !alone                             ? ""
                 : node.job->kind == JobKind::crate ? kFixForCrate
                 : order_helps                      ? kStartSooner
                                                    : "";
  }
  return result;
}

}  // namespace

Rule serial_stretch_rule() {
  return {
      .name = "serial-stretch",
      .needs = Needs::graph,
      .clock = Clock::wall,
      .fix =
          "Take away that wait where the later recipe does not need the earlier, so that they overlap; or "
          "split the long recipe, or make it shorter. ktrace why TARGET and ktrace report --by critical show "
          "the edges.",
      .find = find_serial_stretch,
  };
}

}  // namespace ktrace::analyze
