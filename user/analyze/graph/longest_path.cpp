#include "analyze/graph/longest_path.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "analyze/graph/simulation.h"

namespace ktrace::analyze {
namespace {

// Walks a schedule from its end back to its start, and charges each moment to one node.
class PathWalk {
 public:
  PathWalk(const Graph& graph, const Schedule& schedule)
      : nodes_(graph.nodes), schedule_(schedule), now_(schedule.wall()) {}

  std::vector<PathStep> steps() && {
    for (NodeId id = enter(kRoot); id != kRoot;) {
      const Edge edge = last_edge(id);
      const NodeId parent = nodes_[id].parent;
      if (edge.from == kNoNode || places_.contains(edge.from) || end_of(edge) <= schedule_.start[parent]) {
        charge(parent, schedule_.start[parent]);
        id = parent;
        continue;
      }
      steps_[places_.at(id)].edge = edge.kind;
      charge(parent, end_of(edge));
      id = enter(edge.from);
    }
    std::ranges::sort(steps_, {}, [](const PathStep& step) { return std::pair(step.start_s, step.node); });
    return std::move(steps_);
  }

 private:
  // Goes down through the children that ended last, and gives the lowest.
  NodeId enter(NodeId id) {
    while (!nodes_[id].children.empty()) {
      const NodeId last = *std::ranges::max_element(nodes_[id].children, {},
                                                    [this](NodeId each) { return schedule_.end[each]; });
      charge(id, schedule_.end[last]);
      id = last;
    }
    charge(id, schedule_.start[id]);
    return id;
  }

  void charge(NodeId id, double since) {
    const auto [place, added] = places_.try_emplace(id, steps_.size());
    if (added) steps_.push_back({id, schedule_.start[id]});
    steps_[place->second].length_s += std::max(now_ - since, 0.0);
    now_ = std::min(now_, since);
  }

  [[nodiscard]] double end_of(const Edge& edge) const {
    return edge.early ? std::lerp(schedule_.start[edge.from], schedule_.end[edge.from],
                                  nodes_[edge.from].early_share)
                      : schedule_.end[edge.from];
  }

  [[nodiscard]] Edge last_edge(NodeId id) const {
    Edge last;
    do {
      const std::vector<Edge>& edges = nodes_[last.from == kNoNode ? id : last.from].edges;
      last = {};
      const auto rank = [this](const Edge& edge) {
        return std::pair(end_of(edge), -static_cast<int>(edge.kind));
      };
      for (const Edge& edge : edges) {
        if (!nodes_[edge.from].inline_call && (last.from == kNoNode || rank(edge) > rank(last))) last = edge;
      }
    } while (last.from != kNoNode && nodes_[last.from].job == nullptr);
    return last;
  }

  const std::vector<Node>& nodes_;
  const Schedule& schedule_;
  double now_;
  std::vector<PathStep> steps_;
  std::unordered_map<NodeId, size_t> places_;
};

}  // namespace

std::optional<LongestPath> longest_path_in(const Graph& graph) {
  if (!graph.has_edges() || graph.recording->run().is_live()) return std::nullopt;
  const Schedule schedule = Simulation(graph).run_unlimited();
  return LongestPath{schedule.wall(), PathWalk(graph, schedule).steps()};
}

}  // namespace ktrace::analyze
