#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyze/findings/rule.h"
#include "analyze/findings/tool_evidence.h"
#include "analyze/graph/triggers.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

// These targets are meant to do their work whenever they are asked for.
bool is_action(std::string_view target) {
  constexpr std::string_view kActions =
      "check checks distcheck installcheck test tests unittest unittests runtests install uninstall clean "
      "distclean dist run bench benchmark benchmarks lint";
  std::string name(base_name(target));
  if (name.find('.') != name.npos) return false;
  std::ranges::replace(name, '_', '-');
  return std::ranges::any_of(split(name, '-'),
                             [&](std::string_view word) { return has_word(kActions, word); });
}

struct Redone {
  int64_t others = 0;
  Nanos cpu{}, wait{};
};

std::optional<PathId> target_of(const Graph& graph, const Node& node) {
  return graph.files.find(absolute_path(node.job->dir, node.job->name));
}

// A recipe that reads its target, and sets off nothing, replaces it only if it differs. That is the fix.
void leave_out_those_that_compare(const Graph& graph, std::map<NodeId, Redone>& by_first) {
  if (by_first.empty()) return;
  graph.recording->for_each_file_use([&](const StoredFileUse& use) {
    const auto found = by_first.find(graph.node_of(use.job));
    if (found == by_first.end() || found->second.others > 0) return;
    const auto target = target_of(graph, graph.nodes[found->first]);
    const auto is_target = [&](Id file) {
      return graph.files.versions().at(static_cast<size_t>(file)).path == target;
    };
    if (std::ranges::any_of(use.read, is_target) && std::ranges::none_of(use.written, is_target))
      by_first.erase(found);
  });
}

// The file that it wrote in place of its target, or nothing.
std::string_view misplaced_target(const Graph& graph, const Node& node) {
  if (node.job->kind != JobKind::target) return "";
  const std::string target = absolute_path(node.job->dir, node.job->name);
  std::string_view found;
  for (const FileId file : node.outputs) {
    const std::string& path = graph.files.path_of(file);
    if (path == target) return "";
    if (base_name(path) == base_name(target)) found = path_below(node.job->dir, path);
  }
  return found;
}

RuleResult find_always_rebuilt(const BuildProfile& build) {
  constexpr auto kMinCpu = 10ms;
  if (build.remakes_all) return {};
  const Graph& graph = *build.graph;
  const std::vector<Trigger> triggers = triggers_in(graph);
  std::map<NodeId, Redone> by_first;
  for (const NodeId id : graph.by_start) {
    const Node& node = graph.nodes[id];
    if (!node.is_recipe() || node.outputs.empty() || node.job->kind == JobKind::step) continue;
    const NodeId first = triggers[id].first;
    if (triggers[first].reason != Reason::always || is_action(graph.nodes[first].job->name)) continue;
    Redone& redone = by_first[first];
    redone.others += first != id ? 1 : 0;
    redone.cpu += node.cpu;
    if (node.children.empty()) redone.wait += node.sleep();
  }
  leave_out_those_that_compare(graph, by_first);
  RuleResult result;
  for (const auto& [first, redone] : by_first) {
    if (redone.cpu + redone.wait < kMinCpu) continue;
    const std::string effect =
        redone.others > 0 ? ", and so sets off " + counted(redone.others, "other recipe") : "";
    const std::string_view instead = misplaced_target(graph, graph.nodes[first]);
    const std::string cause =
        instead.empty() ? "is forced to run" : "writes " + excerpt(instead) + " in place of its target";
    result.contributors.add(
        fmt::format("{} {}{}", recipe_text(build, *graph.nodes[first].job), cause, effect),
        build.without_probes(redone.cpu), redone.wait);
    result.ceiling += redone.cpu;
  }
  if (result.contributors.empty()) return {};
  result.ceiling += build.ceiling_of_builders();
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
          "Make the recipe's target the file that it writes, and give it real prerequisites. If it must "
          "always run, have it write to a "
          "temporary file, and replace its target only if that differs: cmp -s $@.tmp $@ || mv $@.tmp $@. "
          "For ninja, add restat = 1. ktrace why TARGET follows any recipe back.",
      .find = find_always_rebuilt,
  };
}

}  // namespace ktrace::analyze
