#include "analyze/timeline/from_graph.h"

#include <algorithm>

namespace ktrace::analyze {

namespace {

// The first and the last span of each node.
struct NodeSpans {
  std::vector<size_t> first, last;
};

// A recipe is several spans if it pauses between its lines, and is its builder's span if it only runs one.
NodeSpans spans_of_nodes(const Graph& graph, const Timeline& timeline, const SpanOfJob& places) {
  const std::vector<Span>& spans = timeline.spans;
  std::vector<size_t> first(graph.nodes.size(), kNoSpan), last = first;
  const auto take_in = [&](NodeId node, size_t span) {
    if (span == kNoSpan) return;
    if (first[node] == kNoSpan || spans[span].start < spans[first[node]].start) first[node] = span;
    if (last[node] == kNoSpan || spans[span].end > spans[last[node]].end) last[node] = span;
  };
  for (const auto& [job, span] : places) take_in(graph.node_of(job.first), span);
  for (NodeId id = kRoot + 1; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    if (node.ran() && node.job->is_builder() && graph.nodes[node.parent].is_recipe())
      take_in(node.parent, first[id]);
  }
  return {std::move(first), std::move(last)};
}

// Of a group of prerequisites, only the one that ended last gives an edge.
std::vector<SpanEdge> edges_between_spans(const Graph& graph, const NodeSpans& spans) {
  std::vector<SpanEdge> edges;
  for (const NodeId id : graph.by_start) {
    for (const Edge& edge : graph.nodes[id].edges) {
      const Node& other = graph.nodes[edge.from];
      const NodeId from = other.job != nullptr ? edge.from : other.after.from;
      if (from == kNoNode || edge.kind >= EdgeKind::slot) continue;
      const SpanEdge found{spans.last[from], spans.first[id]};
      if (found.from < found.to && found.to != kNoSpan) edges.push_back(found);
    }
  }
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

}  // namespace

std::vector<KnownWait> link_spans(const Graph& graph, Timeline& timeline, const SpanOfJob& places) {
  const NodeSpans spans = spans_of_nodes(graph, timeline, places);
  const auto& [first, last] = spans;
  timeline.edges = edges_between_spans(graph, spans);
  timeline.span_of_node = first;
  std::vector<KnownWait> waits(timeline.spans.size());
  for (const NodeId id : graph.by_start) {
    const Node& node = graph.nodes[id];
    if (node.after.from == kNoNode || node.after_inherited || first[id] == kNoSpan) continue;
    constexpr std::array kAfters = {After::input, After::input, After::order, After::slot, After::timing};
    waits[first[id]] = {last[node.after.from], kAfters.at(static_cast<size_t>(node.after.kind))};
  }
  return waits;
}

void mark_critical_spans(const Graph& graph, const LongestPath& path, Timeline& timeline) {
  std::vector<bool> on_path(graph.nodes.size());
  for (const PathStep& step : path.steps) on_path[step.node] = true;
  for (Span& span : timeline.spans) span.critical = on_path[graph.node_of(span.first_job)];
  timeline.longest_path_s = path.length_s;
}

void add_memory_series(const Graph& graph, Timeline& timeline) {
  if (graph.memory.empty()) return;
  std::vector<MemoryChange> changes = graph.memory;
  std::ranges::stable_sort(changes, {}, &MemoryChange::time);
  const Run& run = timeline.run;
  Load& load = timeline.load;
  int64_t level = 0;
  auto next = changes.begin();
  for (size_t step = 0; step < load.recipes.size(); ++step) {
    int64_t most = level;
    for (; next != changes.end() && next->time < load.step * static_cast<int64_t>(step + 1); ++next) {
      level += next->bytes;
      if (next + 1 == changes.end() || next[1].time > next->time) most = std::max(most, level);
    }
    // Each job's curve is rounded up over a few milliseconds, so their sum can pass the true peak.
    load.memory_bytes.push_back(static_cast<double>(std::min(most, run.peak_memory_bytes.value_or(most))));
  }
  std::map<NodeId, int64_t> held;
  for (auto each = changes.begin(); each != changes.end() && each->time <= run.peak_memory_time; ++each) {
    held[each->node] += each->bytes;
    if (held[each->node] == 0) held.erase(each->node);
  }
  for (const auto& [node, bytes] : held) {
    const Job& job = *graph.nodes[node].job;
    timeline.at_peak.push_back({job.is_named() ? job.name : "", bytes});
  }
  std::ranges::stable_sort(timeline.at_peak, std::greater(), &MemoryHolder::bytes);
}

}  // namespace ktrace::analyze
