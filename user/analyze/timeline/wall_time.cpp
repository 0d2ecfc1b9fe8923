#include "analyze/timeline/wall_time.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "analyze/timeline/load.h"

namespace ktrace::analyze {
namespace {

// Adds up all the runs of each row of the recipe view that has a name.
std::vector<CriticalPathSummary::Wait> longest_waits(const std::vector<PathStage>& stages) {
  constexpr size_t kMaxWaits = 3;
  using Recipe = std::tuple<std::string_view, std::string_view, std::string_view>;
  std::map<Recipe, Nanos> sums;
  for (const PathStage& stage : stages) {
    const Job& job = *stage.span->job;
    if (job.is_named()) sums[{job.name, job.dir, stage.span->package->name}] += stage.length;
  }
  std::vector<std::pair<Recipe, Nanos>> waits(sums.begin(), sums.end());
  std::ranges::stable_sort(waits, std::greater(), &std::pair<Recipe, Nanos>::second);
  std::vector<CriticalPathSummary::Wait> longest;
  for (const auto& [recipe, length] : std::span(waits).first(std::min(waits.size(), kMaxWaits)))
    longest.push_back({std::string(std::get<0>(recipe)), length});
  return longest;
}

}  // namespace

std::vector<PathStage> path_stages_of(const std::vector<Timeline>& timelines) {
  std::vector<PathStage> stages;
  for (const Timeline& timeline : timelines) {
    std::unordered_map<size_t, size_t> places;
    for (const PathInterval& interval : timeline.critical_path) {
      if (!timeline.spans[interval.span].wanted) continue;
      const auto [place, added] = places.try_emplace(interval.span, stages.size());
      if (added) stages.push_back({&timeline, &timeline.spans[interval.span], interval.after});
      PathStage& stage = stages[place->second];
      stage.length += interval.end - interval.start;
      stage.shared += interval.after == After::slot
                          ? interval.end - interval.start
                          : time_at_full_load(timeline, interval.start, interval.end);
    }
  }
  return stages;
}

CriticalPathSummary summary_of(const std::vector<PathStage>& stages) {
  CriticalPathSummary summary{longest_waits(stages)};
  if (!stages.empty() && stages.front().timeline == stages.back().timeline)
    summary.unlimited_s = stages[0].timeline->longest_path_s;
  for (const PathStage& stage : stages) {
    const double seconds = to_seconds(stage.length);
    summary.length_s += seconds;
    summary.inferred_s += is_inferred(stage.after) ? seconds : 0;
    summary.shared_s += to_seconds(stage.shared);
    summary.kernel_s += std::min(to_seconds(kernel_time(stage.span->totals).value_or(Nanos())), seconds);
  }
  return summary;
}

CoreUse core_use_of(const std::vector<Timeline>& timelines) {
  constexpr double kMinDeniedShare = 0.05, kMinDeniedSeconds = 0.05;
  CoreUse use;
  Totals used;
  double denied = 0;
  if (!timelines.empty()) use.cores = timelines[0].run.cores;
  for (const Timeline& timeline : timelines) {
    if (timeline.run.cores != timelines[0].run.cores) use.cores.reset();
    use.capacity_s += to_seconds(timeline.run.wall) * timeline.run.cores;
    denied += to_seconds(time_denied(timeline));
    for (const Span& span : timeline.spans) used += span.totals;
  }
  if (used.counters[Counter::run_ns] && use.capacity_s > 0)
    use.busy_s = std::min(to_seconds(used.time(Counter::run_ns)), use.capacity_s);
  if (denied >= std::max(kMinDeniedShare * use.capacity_s, kMinDeniedSeconds)) use.denied_s = denied;
  return use;
}

}  // namespace ktrace::analyze
