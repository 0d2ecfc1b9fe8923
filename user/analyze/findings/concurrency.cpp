#include "analyze/findings/concurrency.h"

#include <algorithm>

namespace ktrace::analyze {

void for_each_stretch(
    const Graph& graph,
    const std::function<void(Nanos start, Nanos end, const std::set<NodeId>& running)>& visit) {
  std::vector<std::pair<Nanos, NodeId>> changes;
  for (const NodeId id : graph.by_start) {
    const Node& node = graph.nodes[id];
    if ((node.is_recipe() || id == kRoot) && node.children.empty() && node.end > node.start)
      changes.insert(changes.end(), {{node.start, id}, {node.end, id}});
  }
  std::ranges::sort(changes);
  std::set<NodeId> running;
  Nanos since{};
  for (const auto& [time, id] : changes) {
    if (time > since) visit(since, time, running);
    since = time;
    if (running.erase(id) == 0) running.insert(id);
  }
}

Nanos idle_time(const Graph& graph) {
  const Run& run = graph.recording->run();
  Nanos cpu{};
  for (const Node& node : graph.nodes) cpu += node.cpu;
  return std::max(run.wall - cpu / std::max(run.cores, 1), Nanos());
}

}  // namespace ktrace::analyze
