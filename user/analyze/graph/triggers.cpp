#include "analyze/graph/triggers.h"

#include <unordered_map>

#include "base/path.h"

namespace ktrace::analyze {
namespace {

class TriggerFinder {
 public:
  explicit TriggerFinder(const Graph& graph) : graph_(graph), nodes_(graph.nodes), triggers_(nodes_.size()) {}

  // A cause always began before its effect.
  std::vector<Trigger> find_all() && {
    for (const NodeId id : graph_.by_start) triggers_[id] = trigger_of(id);
    return std::move(triggers_);
  }

 private:
  Trigger trigger_of(NodeId id) {
    const Node& node = nodes_[id];
    if (!node.is_recipe()) return always(id);
    if (node.staleness == Staleness::missing) return {.reason = Reason::missing, .first = id};
    // Weak evidence gives way to an input that this build is known to have written.
    if (node.staleness == Staleness::unknown || (node.staleness_guessed && !node.outputs.empty())) {
      if (const Trigger rebuilt = by_edges(node); rebuilt.first != kNoNode) return rebuilt;
    }
    Trigger trigger = node.staleness == Staleness::always ? always(id) : by_changed_inputs(id);
    trigger.guessed |= node.staleness_guessed;
    return trigger;
  }

  // What a builder always does, it did only because the recipe above it ran.
  [[nodiscard]] Trigger always(NodeId id) const {
    const NodeId parent = nodes_[id].parent;
    const Reason above = parent != kNoNode ? first_reason(triggers_[parent]) : Reason::unknown;
    if (above != Reason::changed && above != Reason::missing) return {.reason = Reason::always, .first = id};
    const Trigger& outer = triggers_[parent];
    return {Reason::nested, kNoFile, nodes_[parent].is_recipe() ? parent : outer.through, outer.first,
            outer.guessed};
  }

  Trigger by_changed_inputs(NodeId id) {
    Trigger best;
    for (const FileId file : nodes_[id].changed) {
      NodeId writer = graph_.writer_before(file, nodes_[id].start);
      if (writer == kNoNode) writer = recipe_for(graph_.files.path_of(file), nodes_[id].start);
      if (writer == kNoNode) return {Reason::changed, file, kNoNode, id};
      keep_better(best, after(writer, file));
    }
    return best.first != kNoNode ? best : Trigger{.first = id};
  }

  [[nodiscard]] Trigger by_edges(const Node& node) const {
    Trigger best;
    for (const Edge& edge : node.edges) {
      if (edge.kind > EdgeKind::observed || (edge.kind == EdgeKind::observed && edge.file == kNoFile))
        continue;
      keep_better(best, after(nodes_[edge.from].job != nullptr ? edge.from : nodes_[edge.from].after.from,
                              edge.file));
    }
    // An edge does not say whether its file made the builder run the recipe, or was only read on the way.
    best.guessed |= node.job->kind != JobKind::crate;
    return best;
  }

  [[nodiscard]] Trigger after(NodeId writer, FileId file) const {
    return {Reason::rebuilt, file, writer, triggers_[writer].first, triggers_[writer].guessed};
  }

  // A recipe that both a changed file and a forced rule would have run counts under the file.
  void keep_better(Trigger& best, const Trigger& other) const {
    const auto rank = [this](const Trigger& each) {
      const Reason reason = first_reason(each);
      return each.first == kNoNode       ? 0
             : reason == Reason::changed ? 4
             : reason == Reason::missing ? 3
             : reason == Reason::always  ? 1
                                         : 2;
    };
    if (rank(other) > rank(best)) best = other;
  }

  [[nodiscard]] Reason first_reason(const Trigger& trigger) const {
    return trigger.first != kNoNode ? triggers_[trigger.first].reason : Reason::unknown;
  }

  // A recipe can bring its target up to date without opening it, as `touch -c` and `mkdir` do.
  NodeId recipe_for(const std::string& path, Nanos before) {
    if (targets_.empty()) {
      for (const NodeId id : graph_.by_start) {
        if (const Job& job = *nodes_[id].job; job.kind == JobKind::target)
          targets_.try_emplace(absolute_path(job.dir, job.name), id);
      }
    }
    const auto found = targets_.find(path);
    return found != targets_.end() && nodes_[found->second].start < before ? found->second : kNoNode;
  }

  const Graph& graph_;
  const std::vector<Node>& nodes_;
  std::vector<Trigger> triggers_;
  std::unordered_map<std::string, NodeId> targets_;
};

}  // namespace

std::vector<Trigger> triggers_in(const Graph& graph) { return TriggerFinder(graph).find_all(); }

std::string first_cause_name(const Graph& graph, const std::vector<Trigger>& triggers, NodeId node) {
  const Trigger& first = triggers[triggers[node].first];
  if (first.reason == Reason::changed) return graph.files.path_of(first.file);
  return "(" + std::string(name_of(first.reason)) + ")";
}

}  // namespace ktrace::analyze
