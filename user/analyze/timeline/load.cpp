// How busy the cores were, and when they were not.
#include <cmath>
#include <map>
#include <numeric>

#include "analyze/timeline/timeline.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

constexpr int64_t kSteps = 2000;
constexpr Nanos kShortestStep = 1ms;
constexpr Nanos kShortestStretch = 20ms;

constexpr double kFullShare = 0.85;

double queued_at(const Load& load, size_t step) {
  return step < load.queued_threads.size() ? load.queued_threads[step] : 0;
}

// Even on a quiet host, each wake-up waits a moment for its CPU. These two leave room for that.
bool is_contended(const Load& load, size_t step) {
  constexpr double kLeastThreads = 0.25, kLeastShareOfBusy = 1.0 / 3;
  return queued_at(load, step) >= std::max(kLeastThreads, kLeastShareOfBusy * load.busy_cores[step]);
}

size_t mostly_awaited(const Timeline& timeline, const IdleStretch& stretch) {
  std::map<size_t, Nanos> waits;
  Nanos building{};
  for (const Link& link : timeline.chain) {
    const Nanos overlap = std::min(link.end, stretch.end) - std::max(link.start, stretch.start);
    if (overlap <= Nanos()) continue;
    waits[link.span] += overlap;
    building += overlap;
  }
  const auto longest = std::ranges::max_element(waits, {}, [](const auto& wait) { return wait.second; });
  return 2 * building < stretch.end - stretch.start ? kNoSpan : longest->first;
}

}  // namespace

Spreader::Spreader(Nanos wall)
    : step_(std::max(wall / kSteps + 1ns, kShortestStep)),
      changes_(static_cast<size_t>(std::max<int64_t>((wall - 1ns) / step_, 0) + 1)) {}

// From `place` on, counted in steps.
void Spreader::change_rate(double place, double by) {
  const auto index = static_cast<size_t>(place);
  const double missed = place - std::floor(place);
  if (index < changes_.size()) changes_[index] += by * (1 - missed);
  if (index + 1 < changes_.size()) changes_[index + 1] += by * missed;
}

void Spreader::add(Nanos start, Nanos end, Nanos amount) {
  const auto steps = [&](Nanos time) { return to_seconds(time) / to_seconds(step_); };
  constexpr double kInstant = 1e-3;
  const double from = std::clamp(steps(start), 0.0, static_cast<double>(changes_.size()) - kInstant);
  const double to = std::clamp(steps(end), from + kInstant / 2, static_cast<double>(changes_.size()));
  change_rate(from, steps(amount) / (to - from));
  change_rate(to, -steps(amount) / (to - from));
}

std::vector<double> Spreader::series() const {
  std::vector<double> values(changes_.size());
  std::partial_sum(changes_.begin(), changes_.end(), values.begin());
  for (double& value : values) value = std::max(value, 0.0);
  return values;
}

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

// A quarter of the cores or more, and at least most of one, for a hundredth of the time or more. No core is
// idle while the build queues for one.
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
