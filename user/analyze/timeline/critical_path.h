// Finds what a build waited for, by walking back from its end. No builder tells us its graph, so at each
// moment the walk takes the span that had ended last, among those of the builder that was about to act.
#pragma once

#include "model/timeline.h"

namespace ktrace::analyze {

// The timeline must already have its spans and its `command`.
std::vector<PathInterval> critical_path_of(const Timeline& timeline);

}  // namespace ktrace::analyze
