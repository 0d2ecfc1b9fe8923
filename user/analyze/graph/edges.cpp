// Adds the edges that a builder declared, those that files show, and those of a script's order.
#include <algorithm>
#include <map>
#include <unordered_set>

#include "analyze/graph/graph.h"
#include "base/hash.h"
#include "base/path.h"

namespace ktrace::analyze {
namespace {

// On a busy host, a process that has told its parent of its end can wait this long for its last turn on a
// CPU.
constexpr auto kLongestExit = 10 * kExitLag;

void add_declared_edges(Graph& graph) {
  std::map<std::pair<Id, Id>, NodeId> groups;
  graph.recording->for_each_dependencies([&](const Dependencies& dependencies) {
    NodeId id = graph.node_of(dependencies.job);
    if (dependencies.job < 0) {
      id = groups[{dependencies.builder, dependencies.job}] = static_cast<NodeId>(graph.nodes.size());
      graph.nodes.push_back({.parent = graph.node_of(dependencies.builder), .start = Nanos::min()});
    }
    Node& node = graph.nodes[id];
    if (id == kRoot) return;
    node.declared = true;
    for (const Id prerequisite : dependencies.prerequisites) {
      const auto group = prerequisite < 0 ? groups.find({dependencies.builder, prerequisite}) : groups.end();
      const NodeId from = group != groups.end() ? group->second : graph.node_of(prerequisite);
      const Node& other = graph.nodes[from];
      if (from == id || other.parent != node.parent || other.end == Nanos::min()) continue;
      if (node.job != nullptr && other.start >= node.start) continue;
      node.edges.push_back({from, EdgeKind::declared});
      if (node.job != nullptr || other.end <= node.end) continue;
      node.start = other.start;
      node.end = other.end;
      node.after = {other.job != nullptr ? from : other.after.from, EdgeKind::declared};
    }
  });
}

// A file that was written under one name and read under another, as when its folder was renamed in between,
// is found by its inode.
void add_writers(Graph& graph) {
  std::vector<FileIndex::Version>& versions = graph.files.versions();
  graph.writers.resize(graph.files.paths().size());
  graph.written_unseen.resize(graph.files.paths().size());
  FlatTable<const FileIndex::Version*> written_inodes;
  graph.recording->for_each_file_use([&](const StoredFileUse& use) {
    const NodeId id = graph.node_of(use.job);
    Node& node = graph.nodes[id];
    if (!node.ran()) {
      for (const Id file : use.written)
        graph.written_unseen[versions.at(static_cast<size_t>(file)).path] = true;
      return;
    }
    node.compared |= use.compared;
    node.inputs += std::ssize(use.read) + std::ssize(use.executed);
    if (node.staleness == Staleness::unknown) {
      node.staleness = use.staleness;
      node.staleness_guessed = use.guessed;
      node.old_output = use.old_output;
      for (const Id file : use.changed) node.changed.push_back(static_cast<FileId>(file));
    }
    for (const Id file : use.written) {
      const FileIndex::Version& version = versions.at(static_cast<size_t>(file));
      node.outputs.push_back(static_cast<FileId>(file));
      graph.writers[version.path].push_back(id);
      if (version.inode == 0) continue;
      const uint64_t hash = hash_number(version.inode);
      const FileIndex::Version** known = written_inodes.find(hash);
      (known != nullptr ? *known : written_inodes.insert(hash, nullptr)) = &version;
    }
  });
  for (std::vector<NodeId>& writers : graph.writers)
    std::ranges::sort(writers, {}, [&](NodeId id) { return std::pair(graph.nodes[id].start, id); });
  for (FileIndex::Version& version : versions) {
    // cargo itself links a build script to the name by which it runs it.
    const auto is_recipe = [&](NodeId id) { return graph.nodes[id].is_recipe(); };
    if (std::ranges::any_of(graph.writers[version.path], is_recipe)) continue;
    const auto* written = written_inodes.find(hash_number(version.inode));
    if (written == nullptr) continue;
    // A new file can have the inode of one that was read and then removed.
    const FileIndex::Version& other = **written;
    if (version.size_bytes == other.size_bytes ||
        base_name(graph.files.paths()[version.path]) == base_name(graph.files.paths()[other.path]))
      version.written_as = other.path;
  }
}

class ObservedEdges {
 public:
  explicit ObservedEdges(Graph& graph) : graph_(graph), nodes_(graph.nodes), places_(nodes_.size()) {
    for (const FileIndex::Version& version : graph.files.versions())
      was_written_.push_back(!graph.writers[version.written_as].empty());
  }

  void add(const StoredFileUse& use) {
    const NodeId reader = graph_.node_of(use.job);
    if (!nodes_[reader].ran()) return;
    for (size_t place = 0; place < nodes_[reader].edges.size(); ++place)
      places_[nodes_[reader].edges[place].from] = {reader, place};
    for (const auto* files : {&use.read, &use.executed}) {
      for (const Id file : *files) {
        if (was_written_.at(static_cast<size_t>(file))) add_read(reader, static_cast<FileId>(file));
      }
    }
  }

 private:
  void add_read(NodeId reader, FileId file) {
    Node& node = nodes_[reader];
    const NodeId writer = graph_.writer_before(file, node.start);
    if (writer == kNoNode) return;
    Node& other = nodes_[writer];
    const bool early = other.job->kind == JobKind::crate && graph_.files.path_of(file).ends_with(".rmeta");
    if (!early && other.end > node.start + kLongestExit) return;
    if (const auto [owner, place] = places_[writer]; owner == reader) {
      node.edges[place].early &= early;
      return;
    }
    const auto [from, to] = as_siblings(writer, reader);
    if (from == to) return;
    if (early && other.end > node.start)
      other.early_share = std::min(
          other.early_share, to_seconds(node.start - other.start) / to_seconds(other.end - other.start));
    places_[writer] = {reader, node.edges.size()};
    node.edges.push_back({writer, EdgeKind::observed, early, file});
    // A builder can only have kept that order by running the whole of one of its recipes before the other.
    const bool in_turn =
        nodes_[from].start < nodes_[to].start && nodes_[from].end <= nodes_[to].start + kExitLag;
    if ((from != writer || to != reader) && in_turn && lifted_.insert(uint64_t{from} << 32U | to).second)
      nodes_[to].edges.push_back({from, EdgeKind::observed, false, file});
  }

  // The ancestors of the two that have the same parent. They are one node if one of the two lies within the
  // other.
  [[nodiscard]] std::pair<NodeId, NodeId> as_siblings(NodeId one, NodeId other) const {
    while (one != other && nodes_[one].parent != nodes_[other].parent) {
      // The root's parent, kNoNode, wraps round to be the least.
      NodeId& lower = nodes_[one].parent + 1 > nodes_[other].parent + 1 ? one : other;
      lower = nodes_[lower].parent;
    }
    return {one, other};
  }

  struct Place {
    NodeId owner = kNoNode;
    size_t place = 0;
  };

  Graph& graph_;
  std::vector<Node>& nodes_;
  std::vector<bool> was_written_;
  std::vector<Place> places_;  // For each node, the last edge from it.
  std::unordered_set<uint64_t> lifted_;
};

// A script, or a recipe's lines, start each child when those before it have ended.
void add_order_edges(Graph& graph, const Node& parent) {
  constexpr size_t kMostEdges = 64;
  std::vector<NodeId> by_end = parent.children, ended;
  std::ranges::stable_sort(by_end, {}, [&](NodeId id) { return graph.nodes[id].end; });
  auto next = by_end.begin();
  for (const NodeId id : parent.children) {
    Node& node = graph.nodes[id];
    const auto first = next;
    while (next != by_end.end() && graph.nodes[*next].start < node.start &&
           graph.nodes[*next].end <= node.start + kExitLag)
      ++next;
    if (next != first) ended.assign(next - std::min<ptrdiff_t>(next - first, kMostEdges), next);
    for (const NodeId from : ended) node.edges.push_back({from, EdgeKind::order});
  }
}

bool is_script(const Graph& graph, const Node& node) {
  if (node.parent == kNoNode) return !graph.recording->run().is_live();
  // The probes of Go, SCons and Bazel are steps too, but those builders keep no order.
  const auto is_step = [&](NodeId child) {
    const Job& job = *graph.nodes[child].job;
    return job.kind == JobKind::step && !job.is_loose();
  };
  return !node.job->is_builder() || std::ranges::any_of(node.children, is_step);
}

}  // namespace

NodeId Graph::writer_before(FileId file, Nanos time) const {
  const std::vector<NodeId>& all = writers[files.versions().at(file).written_as];
  const auto later = std::ranges::lower_bound(all, time, {}, [this](NodeId id) { return nodes[id].start; });
  return later != all.begin() ? *std::prev(later) : kNoNode;
}

void add_edges(Graph& graph) {
  add_declared_edges(graph);
  graph.files = FileIndex(*graph.recording);
  add_writers(graph);
  ObservedEdges observed(graph);
  graph.recording->for_each_file_use([&](const StoredFileUse& use) { observed.add(use); });
  for (const NodeId id : graph.by_start) {
    if (const Node& node = graph.nodes[id]; node.children.size() > 1 && is_script(graph, node))
      add_order_edges(graph, node);
  }
}

}  // namespace ktrace::analyze
