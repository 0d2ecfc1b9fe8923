#include "analyze/graph/triggers.h"

#include <unordered_map>

#include "base/path.h"

namespace ktrace::analyze {
namespace {

class TriggerFinder {
 public:
  explicit TriggerFinder(const Graph& graph)
      : graph_(graph), nodes_(graph.nodes), triggers_(nodes_.size()), last_made_(nodes_.size()) {}

  // A cause always began before its effect.
  std::vector<Trigger> find_all() && {
    date_missing_targets();
    for (const NodeId id : graph_.by_start) triggers_[id] = trigger_of(id);
    return std::move(triggers_);
  }

 private:
  // make removes an intermediate file once it has been used, and makes it again only for a reason. So a
  // missing target is taken to be as old as the targets that were made from it.
  void date_missing_targets() {
    for (auto id = graph_.by_start.rbegin(); id != graph_.by_start.rend(); ++id) {
      const Node& node = nodes_[*id];
      if (node.staleness == Staleness::changed) last_made_[*id] = node.old_output;
      for (const Edge& edge : node.edges) {
        if (edge.kind <= EdgeKind::observed && nodes_[edge.from].staleness == Staleness::missing)
          last_made_[edge.from] = std::max(last_made_[edge.from], last_made_[*id]);
      }
    }
  }

  // Of a recipe that ran for another reason: an input that was changed after that time, but not by this
  // build.
  FileId input_changed_since(NodeId id, Nanos time) {
    for (const FileId file : nodes_[id].changed) {
      const FileIndex::Version& version = graph_.files.versions()[file];
      if (version.modified > time && writer_of(file, id) == kNoNode && !graph_.written_unseen[version.path])
        return file;
    }
    return kNoFile;
  }

  Trigger trigger_of(NodeId id) {
    const Node& node = nodes_[id];
    if (!node.is_recipe()) return always(id);
    if (node.job->is_loose()) return {.first = id};  // Nothing is known of how its builder decides.
    if (node.staleness == Staleness::missing) return of_missing_target(id);
    // Weak evidence gives way to an input that this build is known to have written.
    if (node.staleness == Staleness::unknown || (node.staleness_guessed && !node.outputs.empty())) {
      if (const Trigger rebuilt = by_edges(node); rebuilt.first != kNoNode) return rebuilt;
    }
    Trigger trigger = node.staleness == Staleness::always ? always(id) : by_changed_inputs(id);
    trigger.guessed |= node.staleness_guessed;
    return trigger;
  }

  Trigger of_missing_target(NodeId id) {
    const Trigger missing{.reason = Reason::missing, .first = id};
    if (last_made_[id] == Nanos()) return missing;
    if (const FileId file = input_changed_since(id, last_made_[id]); file != kNoFile)
      return {Reason::changed, file, kNoNode, id, true};
    Trigger earlier = by_edges(nodes_[id]);
    earlier.guessed = earlier.first != kNoNode && triggers_[earlier.through].guessed;
    return first_reason(earlier) == Reason::changed ? earlier : missing;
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

  // The recipe or $(shell) call of the same build that had written the file. The script around the builders
  // is none: to the build, what that does is a change like any other.
  NodeId writer_of(FileId file, NodeId reader) {
    NodeId writer = graph_.writer_before(file, nodes_[reader].start);
    if (writer == kNoNode) writer = recipe_for(graph_.files.path_of(file), nodes_[reader].start);
    if (writer == kNoNode || writer == kRoot || nodes_[writer].job->is_loose()) return kNoNode;
    const bool same_package = nodes_[writer].package != 0 && nodes_[writer].package == nodes_[reader].package;
    return !graph_.recording->run().is_live() || same_package || top_of(writer) == top_of(reader) ? writer
                                                                                                  : kNoNode;
  }

  [[nodiscard]] NodeId top_of(NodeId id) const {
    while (id != kRoot && nodes_[id].parent != kRoot) id = nodes_[id].parent;
    return id;
  }

  Trigger by_changed_inputs(NodeId id) {
    Trigger best;
    for (const FileId file : nodes_[id].changed) {
      const FileIndex::Version& version = graph_.files.versions()[file];
      const NodeId writer = writer_of(file, id);
      if (writer != kNoNode) {
        keep_better(best, by_written_input(id, file, writer));
      } else if (graph_.written_unseen[version.path]) {
        keep_better(best, {Reason::unknown, file, kNoNode, id});
      } else if (nodes_[nodes_[id].parent].job->kind != JobKind::make &&
                 first_reason(best) == Reason::changed) {
        // Only make says which inputs count. Under another builder, this file may only have been read.
        break;
      } else if (version.modified != Nanos()) {
        return {Reason::changed, file, kNoNode, id};
      } else {
        keep_better(best, {Reason::changed, file, kNoNode, id, true});  // It is gone, or else is phony.
      }
    }
    return best.first != kNoNode ? best : Trigger{.first = id};
  }

  // A rule that always runs need not always write. It may compare first, or keep other files up to date on
  // the side, as CMake's check of its own makefiles does. What it then sets off is not redone by every build.
  Trigger by_written_input(NodeId id, FileId file, NodeId writer) {
    const Node& other = nodes_[writer];
    if (triggers_[writer].reason != Reason::always) return after(writer, file);
    const bool is_own_target = base_name(other.job->name) == base_name(graph_.files.path_of(file));
    if (is_own_target && !other.compared) return after(writer, file);
    if (const FileId input = input_changed_since(writer, nodes_[id].old_output); input != kNoFile)
      return {Reason::changed, input, kNoNode, id, true};
    return other.compared ? Trigger{Reason::unknown, file, kNoNode, id} : after(writer, file);
  }

  [[nodiscard]] Trigger by_edges(const Node& node) const {
    Trigger best;
    for (const Edge& edge : node.edges) {
      if (edge.kind > EdgeKind::observed || (edge.kind == EdgeKind::observed && edge.file == kNoFile))
        continue;
      const NodeId writer = nodes_[edge.from].job != nullptr ? edge.from : nodes_[edge.from].after.from;
      if (!nodes_[writer].outputs.empty() || !nodes_[writer].children.empty())
        keep_better(best, after(writer, edge.file));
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
    if (trigger.first == kNoNode) return Reason::unknown;
    const bool is_first = trigger.through == kNoNode && trigger.reason != Reason::nested;
    return is_first ? trigger.reason : triggers_[trigger.first].reason;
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
  std::vector<Nanos> last_made_;  // When each target was made before this build, since 1970. 0 if not known.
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
