// What a timeline takes from its recording's graph.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "analyze/graph/longest_path.h"
#include "model/timeline.h"

namespace ktrace::analyze {

using SpanOfJob = std::map<std::pair<Id, Id>, size_t>;  // The span of each job, in each package.

struct KnownWait {
  size_t span = kNoSpan;  // Whose end let this one start, if the graph says.
  After after = After::timing;
};

// Sets the timeline's `edges` and `span_of_node`, and gives what each span waited for.
std::vector<KnownWait> link_spans(const Graph& graph, Timeline& timeline, const SpanOfJob& places);

void mark_critical_spans(const Graph& graph, const LongestPath& path, Timeline& timeline);

// Adds the curve of memory to the timeline's load, and finds who held the peak.
void add_memory_series(const Graph& graph, Timeline& timeline);

}  // namespace ktrace::analyze
