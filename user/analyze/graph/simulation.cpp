#include "analyze/graph/simulation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <queue>

#include "base/text.h"

namespace ktrace::analyze {
namespace {

template <typename T>
using MinQueue = std::priority_queue<T, std::vector<T>, std::greater<>>;

constexpr double kNever = std::numeric_limits<double>::infinity();

bool is_simulated(const Node& node) { return node.job == nullptr || (node.ran() && !node.inline_call); }

}  // namespace

// The recording does not say when in its life a node's own processes ran. They can have slept only while it
// had no child running, since otherwise they were waiting for that. So its CPU time fills those gaps first,
// and the rest is spread evenly over the starts of its children.
void Simulation::add_work(NodeId id, Nanos cpu_time, Nanos queue) {
  const Node& node = graph_.nodes[id];
  const double cpu = to_seconds(cpu_time), runnable = to_seconds(cpu_time + queue);
  double gaps = to_seconds(node.gap_at_end);
  if (node.children.empty()) {
    const double threads = gaps > 0 ? std::max(runnable / gaps, 1.0) : 1;
    to_end_[id] = {cpu / threads, threads, std::max(gaps - runnable, 0.0)};
    return;
  }
  for (const NodeId child : node.children) gaps += to_seconds(graph_.nodes[child].gap_before);
  const double cores = std::max(graph_.recording->run().cores, 1);
  const bool threaded = node.job->is_builder() && has_word("go bazel", node.job->builder);
  const double threads = threaded ? std::clamp(runnable / std::max(gaps, 1e-9), 1.0, cores) : 1;
  const double whole = std::max({gaps, runnable / threads, 1e-9});
  const double for_each_child =
      cpu / threads * (1 - gaps / whole) / static_cast<double>(node.children.size());
  const auto work_in = [&](Nanos gap, double more) {
    return Work{to_seconds(gap) * cpu / threads / whole + more, threads,
                to_seconds(gap) * (1 - runnable / threads / whole)};
  };
  for (const NodeId child : node.children)
    to_start_[child] = work_in(graph_.nodes[child].gap_before, for_each_child);
  to_end_[id] = work_in(node.gap_at_end, 0);
}

// A builder starts nothing while it waits for a $(shell) call, also while it has other children running.
void Simulation::add_inline_sleep(const std::vector<std::pair<Nanos, Nanos>>& inline_times) {
  std::vector<double> slept(graph_.nodes.size());  // By each builder, since it last started a child.
  for (const NodeId id : graph_.by_start) {
    const Node& node = graph_.nodes[id];
    if (id == kRoot || graph_.nodes[node.parent].inline_call) continue;
    if (node.inline_call) {
      const Nanos runnable = node.cpu + node.queue + inline_times[id].first + inline_times[id].second;
      slept[node.parent] += std::max(to_seconds(node.end - node.start - runnable), 0.0);
    } else {
      to_start_[id].sleep = std::max(to_start_[id].sleep, std::exchange(slept[node.parent], 0));
    }
  }
}

Simulation::Simulation(const Graph& graph)
    : graph_(graph),
      to_start_(graph.nodes.size()),
      to_end_(graph.nodes.size()),
      rank_(graph.nodes.size()),
      dependencies_(graph.nodes.size()),
      successors_(graph.nodes.size()) {
  std::vector<std::pair<Nanos, Nanos>> inline_times(graph.nodes.size());
  for (auto id = static_cast<NodeId>(graph.nodes.size()); id-- > 0;) {
    const Node& node = graph.nodes[id];
    const Nanos cpu = node.cpu + inline_times[id].first, queue = node.queue + inline_times[id].second;
    if (node.inline_call) {
      inline_times[node.parent].first += cpu;
      inline_times[node.parent].second += queue;
    }
    if (!is_simulated(node)) continue;
    if (node.job != nullptr) add_work(id, cpu, queue);
    for (const Edge& edge : node.edges) {
      const Node& from = graph.nodes[edge.from];
      if (!is_simulated(from)) continue;
      ++dependencies_[id];
      successors_[edge.from].push_back({id, edge.early && from.children.empty()});
    }
  }
  add_inline_sleep(inline_times);
  for (uint32_t rank = 0; rank < graph.by_start.size(); ++rank) rank_[graph.by_start[rank]] = rank;
}

class Simulation::Run {
 public:
  Run(const Simulation& model, size_t jobs, size_t cores)
      : model_(model),
        nodes_(model.graph_.nodes),
        cores_(static_cast<double>(cores)),
        free_slots_(jobs),
        states_(nodes_.size()),
        schedule_{std::vector<double>(nodes_.size()), std::vector<double>(nodes_.size(), kNever)} {
    for (NodeId id = kRoot; id < nodes_.size(); ++id) states_[id].dependencies = model.dependencies_[id];
  }

  Schedule finish() && {
    --free_slots_;
    start(kRoot);
    while (schedule_.end[kRoot] == kNever) {
      fill_slots();
      if (computing_.empty() && sleeping_.empty() && !break_cycle()) schedule_.end[kRoot] = now_;
      advance();
    }
    return std::move(schedule_);
  }

 private:
  // What comes about when a piece of work, or for `early` a part of one, is done.
  enum class Step : uint8_t { start, end, early };
  struct Piece {
    double due;
    NodeId node;
    Step step;

    bool operator>(const Piece& other) const {
      return std::tie(due, node, step) > std::tie(other.due, other.node, other.step);
    }
  };
  using Ready = std::pair<double, uint32_t>;  // Since when, if that matters, and the rank.
  struct State {
    uint32_t dependencies = 0;
    uint32_t running = 0, unfinished = 0;  // Of its children.
    bool started = false, busy = false;    // Busy with the start of a child.
    uint32_t queue = UINT32_MAX;           // Its place in `ready_`, once it has started, if it has children.
  };

  [[nodiscard]] const Work& work_of(const Piece& piece) const {
    return (piece.step == Step::start ? model_.to_start_ : model_.to_end_)[piece.node];
  }

  // All that computes gets the same share of a core, so one clock, which runs at that speed, serves for all.
  void begin(NodeId node, Step step) {
    const Work& work = work_of({0, node, step});
    threads_ += work.threads;
    computing_.push({progress_ + work.compute, node, step});
    const auto& successors = model_.successors_[node];
    if (step == Step::end && std::ranges::any_of(successors, &Successor::early))
      computing_.push({progress_ + work.compute * nodes_[node].early_share, node, Step::early});
  }

  void advance() {
    const double speed = threads_ > cores_ ? cores_ / threads_ : 1;
    const double computed = computing_.empty() ? kNever : now_ + (computing_.top().due - progress_) / speed;
    const double woken = sleeping_.empty() ? kNever : sleeping_.top().due;
    if (std::min(computed, woken) == kNever) return;
    const double next = std::max(std::min(computed, woken), now_);
    progress_ += (next - now_) * speed;
    now_ = next;
    MinQueue<Piece>& queue = computed <= woken ? computing_ : sleeping_;
    const Piece piece = queue.top();
    queue.pop();
    if (piece.step == Step::early) return satisfy(piece.node, true);
    if (&queue == &computing_) {
      threads_ -= work_of(piece).threads;
      if (work_of(piece).sleep > 0)
        return sleeping_.push({now_ + work_of(piece).sleep, piece.node, piece.step});
    }
    piece.step == Step::start ? start(piece.node) : end(piece.node);
  }

  // These two are called with a slot in hand, which they pass on or give back.
  void start(NodeId id) {
    const Node& node = nodes_[id];
    schedule_.start[id] = now_;
    states_[id].started = true;
    if (id != kRoot) {
      states_[node.parent].busy = false;
      offer(node.parent);
    }
    if (node.children.empty()) return begin(id, Step::end);
    states_[id].unfinished = static_cast<uint32_t>(node.children.size());
    states_[id].queue = static_cast<uint32_t>(ready_.size());
    ready_.emplace_back();
    for (const NodeId child : node.children) {
      if (states_[child].dependencies == 0) ready_.back().emplace(0, model_.rank_[child]);
    }
    pass_slot(id);
  }

  void end(NodeId id) {
    schedule_.end[id] = now_;
    if (id == kRoot) return;
    satisfy(id, false);
    State& parent = states_[nodes_[id].parent];
    --parent.running;
    --parent.unfinished == 0 ? begin(nodes_[id].parent, Step::end) : pass_slot(nodes_[id].parent);
  }

  // A builder with nothing running keeps its slot for its next child, as a sub-make does.
  void pass_slot(NodeId parent) {
    if (states_[parent].running == 0 && can_start_child(parent)) return start_child(parent);
    ++free_slots_;
    offer(parent);
  }

  void satisfy(NodeId ended, bool early) {
    for (std::vector<NodeId>& groups = groups_ = {ended}; !groups.empty(); early = false) {
      const NodeId from = groups.back();
      groups.pop_back();
      for (const Successor& next : model_.successors_[from]) {
        uint32_t& dependencies = states_[next.node].dependencies;
        if (next.early != early || dependencies == 0) continue;
        if (--dependencies > 0) continue;
        if (nodes_[next.node].job != nullptr) {
          make_ready(next.node);
        } else {
          schedule_.end[next.node] = now_;
          groups.push_back(next.node);
        }
      }
    }
  }

  void make_ready(NodeId id) {
    const State& parent = states_[nodes_[id].parent];
    if (!parent.started) return;
    // make goes round and round its graph, so what has been ready longest tends to go first.
    const bool in_turn = nodes_[nodes_[id].parent].job->kind == JobKind::make;
    ready_[parent.queue].emplace(in_turn ? now_ : 0, model_.rank_[id]);
    offer(nodes_[id].parent);
  }

  [[nodiscard]] bool can_start_child(NodeId parent) const {
    return !states_[parent].busy && !ready_[states_[parent].queue].empty();
  }

  void offer(NodeId parent) {
    if (can_start_child(parent)) offers_.push(ready_[states_[parent].queue].top().second);
  }

  void start_child(NodeId parent) {
    MinQueue<Ready>& ready = ready_[states_[parent].queue];
    const NodeId child = model_.graph_.by_start[ready.top().second];
    ready.pop();
    states_[parent].busy = true;
    ++states_[parent].running;
    begin(child, Step::start);
  }

  // An offer that has been overtaken is dropped here.
  void fill_slots() {
    for (; free_slots_ > 0 && !offers_.empty(); offers_.pop()) {
      const NodeId parent = nodes_[model_.graph_.by_start[offers_.top()]].parent;
      if (!can_start_child(parent) || ready_[states_[parent].queue].top().second != offers_.top()) continue;
      --free_slots_;
      start_child(parent);
    }
  }

  // Edges allow a few milliseconds of overlap, so they can form a cycle. The node that began first then goes
  // on.
  bool break_cycle() {
    const std::vector<NodeId>& order = model_.graph_.by_start;
    for (; unblocked_ < order.size(); ++unblocked_) {
      const NodeId id = order[unblocked_];
      if (std::exchange(states_[id].dependencies, 0) == 0) continue;
      make_ready(id);
      return true;
    }
    return false;
  }

  const Simulation& model_;
  const std::vector<Node>& nodes_;
  double cores_;
  size_t free_slots_;
  double now_ = 0, progress_ = 0, threads_ = 0;
  std::vector<State> states_;
  std::vector<MinQueue<Ready>> ready_;  // A node's children that could start.
  MinQueue<uint32_t> offers_;           // The rank of the first in each of those queues.
  MinQueue<Piece> computing_, sleeping_;
  std::vector<NodeId> groups_;
  size_t unblocked_ = 0;
  Schedule schedule_;
};

Schedule Simulation::run(size_t jobs, size_t cores) const { return Run(*this, jobs, cores).finish(); }

// The level is read at evenly spaced moments, which needs no sorting.
int64_t Simulation::peak_memory(const Schedule& schedule) const {
  constexpr size_t kMoments = 1 << 16;
  std::vector<int64_t> changes(kMoments + 2);
  int64_t peak = 0;
  for (const MemoryChange& change : graph_.memory) {
    NodeId id = change.node;
    peak = std::max(peak, graph_.nodes[id].peak_bytes);
    while (graph_.nodes[id].inline_call) id = graph_.nodes[id].parent;
    const Node& node = graph_.nodes[id];
    if (!node.ran() || schedule.end[id] == kNever) continue;
    const double share = std::clamp(
        to_seconds(change.time - node.start) / std::max(to_seconds(node.end - node.start), 1e-9), 0.0, 1.0);
    const double time = std::lerp(schedule.start[id], schedule.end[id], share);
    changes[static_cast<size_t>(std::clamp(time / std::max(schedule.wall(), 1e-9), 0.0, 1.0) * kMoments)] +=
        change.bytes;
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return std::max(peak, *std::ranges::max_element(changes));
}

}  // namespace ktrace::analyze
