// How many recipes were running at each moment of a build.
#pragma once

#include <functional>
#include <set>

#include "analyze/graph/graph.h"

namespace ktrace::analyze {

// Calls `visit` for each stretch of time in which no recipe began or ended, with the recipes that were
// running. One that only waits for a builder does not count. A command that ran no builder is one recipe, the
// root.
void for_each_stretch(
    const Graph& graph,
    const std::function<void(Nanos start, Nanos end, const std::set<NodeId>& running)>& visit);

// The part of the wall time in which the cores had nothing of the build's to do.
Nanos idle_time(const Graph& graph);

}  // namespace ktrace::analyze
