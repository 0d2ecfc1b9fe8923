// Sums up timelines: what the critical path is made of, and how full the cores were.
#pragma once

#include <vector>

#include "model/timeline.h"
#include "model/wall_time.h"

namespace ktrace::analyze {

// All the time for which one span was on the critical path.
struct PathStage {
  const Timeline* timeline;
  const Span* span;
  After after;
  Nanos length{};
  Nanos shared{};  // The part of that in which the span competed with others for a job slot or a core.
};

// Only of the spans that pass the filter.
std::vector<PathStage> path_stages_of(const std::vector<Timeline>& timelines);
CriticalPathSummary summary_of(const std::vector<PathStage>& stages);

CoreUse core_use_of(const std::vector<Timeline>& timelines);

}  // namespace ktrace::analyze
