// Makes a graph's tree from the recording's jobs, and adds up each node's processes and memory.
#include <algorithm>
#include <iterator>
#include <map>
#include <unordered_map>

#include "analyze/graph/graph.h"
#include "base/hash.h"
#include "model/metrics.h"

namespace ktrace::analyze {
namespace {

// A wrapper or a helper is one node with the command whose name it shares.
store::JobLink link_of_name(const store::Recording& recording, const store::JobLink& link) {
  if (!recording.jobs()[link.place].is_loose() || !recording.job(link.parent).is_loose()) return link;
  return *recording.job_link(link.parent);
}

// The lines of a recipe are the jobs of one make that have the same name. Each double-colon rule of a target
// is a recipe of its own, which shows in that its prerequisites were declared anew.
void add_tree(Graph& graph) {
  const store::Recording& recording = *graph.recording;
  graph.nodes.reserve(recording.job_links().size() + 1);
  graph.nodes.push_back({.job = &recording.job(0)});
  FlatTable<NodeId> recipes;
  std::vector<bool> is_first_line(recording.job_links().size());
  graph.recording->for_each_dependencies([&](const Dependencies& dependencies) {
    if (const store::JobLink* link = recording.job_link(dependencies.job))
      is_first_line[static_cast<size_t>(link - recording.job_links().data())] = true;
  });
  FlatTable<NodeId> loose_commands;  // By the job that earned the name.
  for (const store::JobLink& own_link : recording.job_links()) {
    const store::JobLink link = link_of_name(recording, own_link);
    const Job& job = recording.jobs()[link.place];
    if (job.is_loose()) {
      const uint64_t key = hash_number(static_cast<uint64_t>(link.id));
      if (const NodeId* known = loose_commands.find(key)) {
        graph.node_of_link.push_back(*known);
        continue;
      }
      loose_commands.insert(key, static_cast<NodeId>(graph.nodes.size()));
    }
    const NodeId parent = link.parent < own_link.id ? graph.node_of(link.parent) : kRoot;
    const bool has_lines =
        job.kind == JobKind::target && (graph.nodes[parent].job->kind == JobKind::make || !graph.has_edges());
    const uint64_t hash = hash_bytes(job.name) + hash_number(parent);
    const auto is_same_recipe = [&](NodeId each) {
      const Node& node = graph.nodes[each];
      return node.parent == parent && node.job->name == job.name && node.job->dir == job.dir;
    };
    NodeId* known = has_lines ? recipes.find(hash, is_same_recipe) : nullptr;
    if (known != nullptr && !is_first_line[graph.node_of_link.size()]) {
      graph.node_of_link.push_back(*known);
      continue;
    }
    const NodeId id = graph.node_of_link.emplace_back(static_cast<NodeId>(graph.nodes.size()));
    const bool inline_call = job.kind == JobKind::shell_call || graph.nodes[parent].inline_call;
    graph.nodes.push_back({.job = &job, .parent = parent, .inline_call = inline_call});
    if (known != nullptr) {
      graph.nodes[id].edges.push_back({std::exchange(*known, id), EdgeKind::declared});
    } else if (has_lines) {
      recipes.insert(hash, id);
    }
  }
}

// A job ends with its first process. A server that it started may live on, but nothing waits for that.
void add_images(Graph& graph) {
  store::Recording& recording = *graph.recording;
  const Nanos wall = recording.run().wall;
  std::vector<int> first_pids(recording.job_links().size());
  recording.for_each_image(store::ImageParts::sums, [&](const Image& image) {
    if (image.sum) return;
    const store::JobLink* link = recording.job_link(image.job);
    Node& node = graph.nodes[graph.node_of(image.job)];
    node.package = std::max(node.package, image.package);
    node.oom_killed |= image.oom_killed;
    const Nanos cpu = image.counters.time(Counter::run_ns);
    node.cpu += cpu;
    node.queue += image.counters.time(Counter::queue_ns);
    if (const auto kernel = kernel_time(image.counters))
      node.kernel = node.kernel.value_or(Nanos()) + *kernel;
    if (cpu > node.busiest_cpu) std::tie(node.busiest_tool, node.busiest_cpu) = std::tie(image.tool, cpu);
    if (link == nullptr) return;
    int& first_pid = first_pids[static_cast<size_t>(link - recording.job_links().data())];
    if (first_pid == 0) first_pid = image.pid;
    const bool is_step = node.job->kind == JobKind::step && !node.job->is_loose();
    if (image.pid != first_pid && !is_step) return;
    node.start = std::min(node.start, image.start);
    node.end = std::max({node.end, image.start, std::min(image.end.value_or(wall), wall)});
    if (!is_step && recording.job(image.job).kind == node.job->kind) node.wait_status = image.wait_status;
  });
}

// A line that only execs a builder has no process of its own, so a node also spans its children.
void span_children(Graph& graph) {
  std::vector<bool> is_whole;  // A builder whose own process is known.
  is_whole.reserve(graph.nodes.size());
  for (const Node& node : graph.nodes) is_whole.push_back(node.job->is_builder() && node.ran());
  for (size_t id = graph.nodes.size() - 1; id > kRoot; --id) {
    const Node& node = graph.nodes[id];
    Node& parent = graph.nodes[node.parent];
    if (!node.ran() || is_whole[node.parent]) continue;
    if (node.end > parent.end) parent.wait_status = node.wait_status;
    parent.start = std::min(parent.start, node.start);
    parent.end = std::max(parent.end, node.end);
    parent.package = std::max(parent.package, node.package);
  }
  Node& root = graph.nodes[kRoot];
  root.start = std::min(root.start, Nanos());
  root.end = std::max(root.end, graph.recording->run().wall);
  root.package = 0;
  root.wait_status = graph.recording->run().wait_status;
}

void order_children(Graph& graph) {
  for (NodeId id = kRoot; id < graph.nodes.size(); ++id) {
    if (graph.nodes[id].ran()) graph.by_start.push_back(id);
  }
  std::ranges::stable_sort(graph.by_start, {}, [&](NodeId id) { return graph.nodes[id].start; });
  for (const NodeId id : graph.by_start) {
    if (id != kRoot && !graph.nodes[id].inline_call)
      graph.nodes[graph.nodes[id].parent].children.push_back(id);
  }
  for (const NodeId id : graph.by_start) {
    Node& node = graph.nodes[id];
    Nanos covered = node.start;
    for (const NodeId each : node.children) {
      Node& child = graph.nodes[each];
      child.gap_before = std::max(child.start - covered, Nanos());
      covered = std::max(covered, child.end);
    }
    node.gap_at_end = std::max(node.end - covered, Nanos());
  }
}

void add_memory(Graph& graph) {
  std::map<std::pair<Id, Id>, int64_t> levels;  // Of the curves that have not come back to 0.
  graph.recording->for_each_memory_curve([&](const MemoryCurve& curve) {
    const NodeId node = graph.node_of(curve.job);
    const auto level = levels.try_emplace({curve.job, curve.package}).first;
    for (const auto& [time, kibibytes] : curve.points) {
      const int64_t bytes = kibibytes * 1024;
      graph.memory.push_back({time, bytes - std::exchange(level->second, bytes), node});
      graph.nodes[node].peak_bytes = std::max(graph.nodes[node].peak_bytes, bytes);
    }
    if (level->second == 0) levels.erase(level);
  });
}

// The root and a loose command have many jobs at once, each with a curve of its own.
void add_up_peaks(Graph& graph) {
  std::vector<MemoryChange> changes;
  std::ranges::copy_if(graph.memory, std::back_inserter(changes), [&](const MemoryChange& each) {
    return each.node == kRoot || graph.nodes[each.node].job->is_loose();
  });
  std::ranges::stable_sort(changes, {},
                           [](const MemoryChange& each) { return std::pair(each.node, each.time); });
  // Each curve is rounded up over a few milliseconds, so their sum can pass the true peak.
  const int64_t most = graph.recording->run().peak_memory_bytes.value_or(INT64_MAX);
  int64_t level = 0;
  for (auto each = changes.begin(); each != changes.end(); ++each) {
    level += each->bytes;
    const bool last = each + 1 == changes.end() || each[1].node != each->node;
    int64_t& peak = graph.nodes[each->node].peak_bytes;
    if (last || each[1].time > each->time) peak = std::max(peak, std::min(level, most));
    if (last) level = 0;
  }
}

}  // namespace

void add_nodes(Graph& graph) {
  add_tree(graph);
  add_images(graph);
  span_children(graph);
  order_children(graph);
  add_memory(graph);
  add_up_peaks(graph);
}

NodeId Graph::node_of(Id job) const {
  const store::JobLink* link = recording->job_link(job);
  return link != nullptr ? node_of_link[static_cast<size_t>(link - recording->job_links().data())] : kRoot;
}

Graph graph_of(const std::shared_ptr<store::Recording>& recording) {
  Graph graph{recording};
  add_nodes(graph);
  if (!graph.has_edges()) return graph;
  add_edges(graph);
  add_waits(graph);
  return graph;
}

}  // namespace ktrace::analyze
