// What a build came to. The summary after a build and the top of the page are both written from it.
#pragma once

#include <optional>

#include "model/findings.h"
#include "model/metrics.h"
#include "model/timeline.h"
#include "model/wall_time.h"

namespace ktrace::inline model {

struct CompileSummary {
  struct Lookups {
    int64_t stat = 0, stat_failed = 0, open = 0, open_failed = 0;
  };

  size_t invocations = 0;  // Of any kind, links and probes too.
  int64_t probes = 0;
  int64_t compiles = 0;            // Those that compiled a source.
  std::optional<Lookups> medians;  // Over those, if lookups were counted.
};

struct Overview {
  Table recipes;                   // Its `meta` is the build's.
  bool has_named_recipes = false;  // A command that runs no builder has only the row "(none)".
  Totals totals;                   // Of all that passes the filter, without a wall time.
  Context context;
  CompileSummary compiles;
  Findings findings;
  CoreUse core_use;
  CriticalPathSummary critical_path;
  std::vector<MemoryHolder> at_peak{};  // Of the recording that has the highest.

  [[nodiscard]] const Meta& meta() const { return recipes.meta; }
  [[nodiscard]] Value total(MetricId metric) const { return metric_of(metric).of(totals, context); }
};

}  // namespace ktrace::inline model
