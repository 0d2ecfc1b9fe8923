// Finds what a build waited for as it ran, by walking back from its end. Where the graph does not say what
// let a span start, the walk takes the one that had ended last, among those of the builder that was about to
// act.
#pragma once

#include "analyze/timeline/from_graph.h"
#include "model/timeline.h"

namespace ktrace::analyze {

// The timeline must already have its spans and its `command`. `waits` is empty if there is no graph.
std::vector<PathInterval> critical_path_of(const Timeline& timeline, std::vector<KnownWait> waits = {});

}  // namespace ktrace::analyze
