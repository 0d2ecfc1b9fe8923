#include "analyze/timeline/load.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kShortestStretch = 20ms;

constexpr double kFullShare = 0.85;

double queued_at(const Load& load, size_t step) {
  return step < load.queued_threads.size() ? load.queued_threads[step] : 0;
}

// Even on a quiet host, each wake-up waits a moment for its CPU. These two leave room for that.
bool is_contended(const Load& load, size_t step) {
  constexpr double kMinThreads = 0.25, kMinShareOfBusy = 1.0 / 3;
  return queued_at(load, step) >= std::max(kMinThreads, kMinShareOfBusy * load.busy_cores[step]);
}

size_t mostly_awaited(const Timeline& timeline, const IdleStretch& stretch) {
  std::map<size_t, Nanos> waits;
  Nanos building{};
  for (const PathInterval& interval : timeline.critical_path) {
    const Nanos overlap = std::min(interval.end, stretch.end) - std::max(interval.start, stretch.start);
    if (overlap <= Nanos()) continue;
    waits[interval.span] += overlap;
    building += overlap;
  }
  const auto longest = std::ranges::max_element(waits, {}, [](const auto& wait) { return wait.second; });
  return 2 * building < stretch.end - stretch.start ? kNoSpan : longest->first;
}

}  // namespace

Nanos time_at_full_load(const Timeline& timeline, Nanos start, Nanos end) {
  const Load& load = timeline.load;
  Nanos full{};
  for (int64_t index = std::max<int64_t>(start / load.step, 0); load.step * index < end; ++index) {
    const auto step = static_cast<size_t>(index);
    if (step >= load.busy_cores.size()) break;
    if (load.busy_cores[step] >= kFullShare * timeline.run.cores || is_contended(load, step))
      full += std::min(end, load.step * (index + 1)) - std::max(start, load.step * index);
  }
  return full;
}

Nanos time_denied(const Timeline& timeline) {
  const Load& load = timeline.load;
  const double cores = timeline.run.cores;
  double denied = 0;
  for (size_t step = 0; step < load.busy_cores.size(); ++step) {
    if (load.busy_cores[step] < kFullShare * cores && is_contended(load, step))
      denied += std::min(queued_at(load, step), cores - load.busy_cores[step]);
  }
  return std::chrono::round<Nanos>(denied * load.step);
}

// A stretch is idle if a quarter of the cores or more, and at least most of one, are free for a hundredth of
// the time or more. No core is idle while the build queues for one.
std::vector<IdleStretch> idle_stretches_of(const Timeline& timeline) {
  const Load& load = timeline.load;
  const double cores = timeline.run.cores, most_busy = cores - std::max(0.75, cores / 4);
  const Nanos shortest = std::max(timeline.run.wall / 100, kShortestStretch);
  std::vector<IdleStretch> stretches;
  for (size_t index = 0; index < load.busy_cores.size(); ++index) {
    if (load.busy_cores[index] + queued_at(load, index) > most_busy || is_contended(load, index)) continue;
    const Nanos start = load.step * static_cast<int64_t>(index);
    if (stretches.empty() || start - stretches.back().end > shortest / 4) stretches.push_back({start, start});
    stretches.back().end = std::min(start + load.step, timeline.run.wall);
  }
  std::erase_if(stretches, [&](const IdleStretch& each) { return each.end - each.start < shortest; });
  for (IdleStretch& stretch : stretches) {
    const auto first = load.busy_cores.begin() + stretch.start / load.step;
    const auto last = load.busy_cores.begin() + (stretch.end - 1ns) / load.step + 1;
    stretch.busy_cores =
        std::accumulate(first, last, 0.0) * to_seconds(load.step) / to_seconds(stretch.end - stretch.start);
    stretch.span = mostly_awaited(timeline, stretch);
  }
  return stretches;
}

}  // namespace ktrace::analyze
