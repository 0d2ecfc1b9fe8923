// Finds what let each recipe start: the end of its last dependency, or a job slot that came free.
//
// The builders below one top builder share its job slots. A recipe that left a slot unused, though all its
// known dependencies had ended, must have had another. It gets a guessed edge.
#include <algorithm>
#include <map>

#include "analyze/graph/graph.h"
#include "base/text.h"
#include "model/programs.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestReaction =
    20ms;  // A builder that leaves a slot unused for longer has nothing to start.

// How the job slots stood just before a node ended.
struct SlotsAtEnd {
  bool full = false;
  Nanos free_since{};
};

class SlotPool {
 public:
  // `members` are the top builder and all below it, each after its parent.
  SlotPool(Graph& graph, const std::vector<NodeId>& members, std::vector<SlotsAtEnd>& at_end)
      : nodes_(graph.nodes), at_end_(at_end) {
    list_changes(members);
    count_slots(nodes_[members.front()], graph.recording->run().cores);
    follow_changes(nodes_[members.front()].start);
  }

  [[nodiscard]] size_t slots() const { return static_cast<size_t>(slots_); }

  // The node whose end freed the last slot of a full pool, nearest to the start of `waiter`.
  [[nodiscard]] NodeId last_release(const Node& waiter) const {
    NodeId best = kNoNode;
    auto at = std::ranges::upper_bound(releases_, waiter.start + kExitLag, {},
                                       [this](NodeId id) { return nodes_[id].end; });
    while (at != releases_.begin()) {
      const Node& node = nodes_[*--at];
      if (node.start >= waiter.start) continue;
      if (best == kNoNode || waiter.start - node.end < nodes_[best].end - waiter.start) best = *at;
      if (node.end <= waiter.start) break;
    }
    return best;
  }

 private:
  struct Change {
    Nanos time;
    int64_t by;
    NodeId ended;
  };

  // A node takes a slot whenever none of its children is running. A builder that has none lends them its own.
  void list_changes(const std::vector<NodeId>& members) {
    for (const NodeId id : members) {
      const Node& node = nodes_[id];
      if (id == members.front()) continue;
      if (node.parent != members.front() && node.gap_before > Nanos())
        changes_.insert(changes_.end(),
                        {{node.start - node.gap_before, 1, kNoNode}, {node.start, -1, kNoNode}});
      if (node.gap_at_end > Nanos()) changes_.push_back({node.end - node.gap_at_end, 1, kNoNode});
      changes_.push_back({node.end, node.gap_at_end > Nanos() ? -1 : 0, id});
    }
    // Of two changes at one moment, one that notes a node's end without giving up a slot comes first.
    std::ranges::sort(changes_, {}, [](const Change& each) {
      return std::tuple(each.time, each.by != 0, each.by, each.ended);
    });
  }

  // Where a builder was given no -j, this is the most that ran for more than a few moments, and for those
  // that have a default, at least that.
  void count_slots(const Node& top, int cores) {
    std::map<int64_t, Nanos, std::greater<>> times;
    int64_t level = 0;
    for (size_t at = 1; at < changes_.size(); ++at)
      times[level += changes_[at - 1].by] += changes_[at].time - changes_[at - 1].time;
    for (Nanos held{}; const auto& [running, time] : times) {
      slots_ = std::max<int64_t>(running, 1);
      held += time;
      if (held >= (top.end - top.start) / 10) break;
    }
    if (is_ninja(top.job->builder)) slots_ = std::max<int64_t>(slots_, cores + (cores > 2 ? 2 : 1));
    if (has_word("cargo go bazel", top.job->builder)) slots_ = std::max<int64_t>(slots_, cores);
    if (top.job->slots > 0) slots_ = static_cast<int64_t>(std::min(top.job->slots, kUnlimitedJobs));
  }

  void follow_changes(Nanos free_since) {
    int64_t level = 0;
    for (const auto& [time, by, ended] : changes_) {
      const bool full = level >= slots_;
      if (ended != kNoNode) at_end_[ended] = {full, free_since};
      if (ended != kNoNode && full) releases_.push_back(ended);
      level += by;
      if (full) free_since = time;
    }
  }

  const std::vector<Node>& nodes_;
  std::vector<SlotsAtEnd>& at_end_;
  std::vector<Change> changes_;
  std::vector<NodeId> releases_;  // In order of ending.
  int64_t slots_ = 1;
};

// Goes through the children of one node, in order of starting.
class Siblings {
 public:
  Siblings(Graph& graph, const Node& parent, const SlotPool* pool, const std::vector<SlotsAtEnd>& at_end)
      : nodes_(graph.nodes), parent_(parent), pool_(pool), at_end_(at_end), by_end_(parent.children) {
    std::ranges::stable_sort(by_end_, {}, [this](NodeId id) { return nodes_[id].end; });
    for (size_t at = 1; at < by_end_.size(); ++at)
      serial_ &= nodes_[by_end_[at]].start + kExitLag >= nodes_[by_end_[at - 1]].end;
  }

  void explain(Node& node) {
    pass_ended(node);
    node.after = last_dependency(node);
    const auto ready = [&] {
      return node.after.from != kNoNode ? std::max(nodes_[node.after.from].end, parent_.start)
                                        : parent_.start;
    };
    // What a builder declares is all that it waits for, unless it waits for everything that is running: at a
    // .WAIT, under .NOTPARALLEL, or before it reads a makefile or a manifest that it has made anew.
    if (node.gap_before > Nanos() && barrier_ != kNoNode && barrier_ == last_ended_) full_barrier_ = barrier_;
    const NodeId barrier = node.declared && !serial_ ? full_barrier_ : barrier_;
    if (barrier != kNoNode && ready() + kLongestReaction < nodes_[barrier].end)
      node.after = node.edges.emplace_back(Edge{barrier, EdgeKind::guessed});
    // With no sibling running, its builder had a slot of its own to give it.
    const bool alone = node.gap_before > Nanos();
    const NodeId freed = alone ? last_ended_ : pool_ != nullptr ? pool_->last_release(node) : kNoNode;
    const Nanos margin = node.after.from != kNoNode ? kExitLag : 0ms;
    if (freed != kNoNode && pool_ != nullptr && nodes_[freed].end > ready() + margin)
      node.after = {freed, at_end_[freed].full ? EdgeKind::slot : EdgeKind::guessed};
    if (node.after.from != kNoNode && nodes_[node.after.from].end > parent_.start) return;
    node.after = parent_.after;
    node.after_inherited = true;
  }

 private:
  void pass_ended(const Node& node) {
    for (; passed_ < by_end_.size(); ++passed_) {
      const Node& sibling = nodes_[by_end_[passed_]];
      if (sibling.end > node.start + kExitLag || sibling.start >= node.start) break;
      last_ended_ = by_end_[passed_];
      if (pool_ == nullptr || !parent_.job->is_builder() || at_end_[last_ended_].full) continue;
      const auto next_start =
          std::ranges::upper_bound(parent_.children, std::max(sibling.end - kExitLag, sibling.start), {},
                                   [this](NodeId id) { return nodes_[id].start; });
      const Nanos unused_since =
          std::max(at_end_[last_ended_].free_since, nodes_[*std::prev(next_start)].start);
      if (sibling.end - unused_since > kLongestReaction) barrier_ = last_ended_;
    }
  }

  [[nodiscard]] Edge last_dependency(const Node& node) const {
    Edge last;
    for (Edge edge : node.edges) {
      if (nodes_[edge.from].job == nullptr) edge.from = nodes_[edge.from].after.from;
      if (nodes_[edge.from].inline_call) continue;
      const auto rank = [&](const Edge& each) {
        return std::pair(nodes_[each.from].end, -static_cast<int>(each.kind));
      };
      if (last.from == kNoNode || rank(edge) > rank(last)) last = edge;
    }
    return last;
  }

  std::vector<Node>& nodes_;
  const Node& parent_;
  const SlotPool* pool_;
  const std::vector<SlotsAtEnd>& at_end_;
  std::vector<NodeId> by_end_;
  bool serial_ = true;
  size_t passed_ = 0;
  NodeId last_ended_ = kNoNode;
  NodeId barrier_ = kNoNode;       // The last sibling at whose end a slot had long been unused.
  NodeId full_barrier_ = kNoNode;  // The last of those that left no sibling running.
};

// A script has no job slots: it runs as many commands at once as it likes.
size_t most_loose_commands(const Graph& graph) {
  std::vector<std::pair<Nanos, int>> changes;
  for (const NodeId id : graph.nodes[kRoot].children) {
    const Node& node = graph.nodes[id];
    if (node.job->is_loose() && node.end - kExitLag > node.start)
      changes.insert(changes.end(), {{node.start, 1}, {node.end - kExitLag, -1}});
  }
  std::ranges::sort(changes);
  int level = 0, most = 0;
  for (const auto& [time, by] : changes) most = std::max(most, level += by);
  return static_cast<size_t>(most);
}

}  // namespace

void add_waits(Graph& graph) {
  std::vector<NodeId> tops(graph.nodes.size(), kRoot);
  std::map<NodeId, std::vector<NodeId>> pools;
  for (NodeId id = kRoot + 1; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    tops[id] = node.parent == kRoot ? id : tops[node.parent];
    if (node.ran() && !node.inline_call) pools[tops[id]].push_back(id);
  }
  std::vector<SlotsAtEnd> at_end(graph.nodes.size());
  const auto explain_children = [&](NodeId parent, const SlotPool* pool) {
    if (graph.nodes[parent].children.empty()) return;
    Siblings siblings(graph, graph.nodes[parent], pool, at_end);
    for (const NodeId child : graph.nodes[parent].children) siblings.explain(graph.nodes[child]);
  };
  explain_children(kRoot, nullptr);
  graph.slots = most_loose_commands(graph);
  for (const auto& [top, members] : pools) {
    const SlotPool pool(graph, members, at_end);
    graph.slots = std::max(graph.slots, pool.slots());
    for (const NodeId id : members) explain_children(id, &pool);
  }
}

}  // namespace ktrace::analyze
