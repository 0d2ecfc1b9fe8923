#include "analyze/diff/package_runs.h"

#include <algorithm>

#include "base/statistics.h"
#include "model/metrics.h"

namespace ktrace::analyze {
namespace {

struct RunSum {
  Totals totals{};
  Nanos start = Nanos::max(), end{};
  bool partial = false;
};

// Each segment has its own tie to the calendar, since the host's clock may be set while it records.
Nanos calendar_time(const store::Recording& recording, Nanos time) {
  const std::vector<Run>& files = recording.runs();
  time += files.front().offset;
  const Run& file = std::ranges::upper_bound(files.begin() + 1, files.end(), time, {}, &Run::offset)[-1];
  return file.start + time - file.offset;
}

// The stretches of time since 1970 in which events were lost.
std::vector<std::pair<Nanos, Nanos>> times_of_losses(const store::Recording& recording) {
  const auto spoils_a_metric = [](const auto& loss) {
    return loss_scope(loss.first) != LossScope::paths && !is_of_earlier_segment(loss.first);
  };
  std::vector<std::pair<Nanos, Nanos>> times;
  for (const Run& file : recording.runs()) {
    if (std::ranges::none_of(file.lost, spoils_a_metric)) continue;
    times.emplace_back(file.start, &file == &recording.runs().back() ? Nanos::max() : (&file)[1].start);
  }
  return times;
}

void add_runs(PackageRuns& runs, store::Recording& recording, const Query& query) {
  Filter filter(query, recording);
  std::map<Id, RunSum> sums;
  Totals all;
  recording.for_each_image(store::ImageParts::sums, [&](const Image& image) {
    all.counters += image.counters;
    if (recording.package(image.package).id == 0 || !filter.package_passes(image.package)) return;
    RunSum& sum = sums[image.package];
    const Nanos end = image.end.value_or(recording.run().wall);
    sum.start = std::min(sum.start, image.start);
    sum.end = std::max(sum.end, end);
    sum.partial |= image.partial;
    if (filter.passes(image)) sum.totals.add(image, image.start, end);
  });
  const Context context = context_of(all, recording.runs());
  const auto losses = times_of_losses(recording);
  for (const auto& [id, sum] : sums) {
    const Package& package = recording.package(id);
    PackageRun run{.id = recording.package_run(id),
                   .start = calendar_time(recording, sum.start),
                   .end = calendar_time(recording, sum.end),
                   .method = {recording.run().source, recording.run().detail},
                   .whole = package.wait_status && !package.partial && !sum.partial,
                   .failed = package.wait_status.value_or(0) != 0};
    run.lost_events = std::ranges::any_of(
        losses, [&](const auto& loss) { return loss.first <= run.end && run.start < loss.second; });
    for (const Metric& metric : metrics()) {
      if (const auto number = as_number(metric.of(sum.totals, context)))
        run.figures.set(figure_of(metric.id), *number);
    }
    runs[package.name].push_back(std::move(run));
  }
}

}  // namespace

PackageRuns package_runs(const store::Recordings& recordings, const Query& query) {
  PackageRuns runs;
  for (const auto& recording : recordings) add_runs(runs, *recording, query);
  for (auto& [name, own] : runs) std::ranges::stable_sort(own, {}, &PackageRun::start);
  return runs;
}

std::vector<double> sorted_values(const RunGroup& runs, Figure figure) {
  std::vector<double> values;
  for (const PackageRun* run : runs) {
    if (const auto value = run->figures[figure]) values.push_back(*value);
  }
  std::ranges::sort(values);
  return values;
}

Figures typical_run(const RunGroup& runs) {
  Figures typical;
  for (const Metric& metric : metrics()) {
    const std::vector<double> values = sorted_values(runs, figure_of(metric.id));
    if (!values.empty()) typical.set(figure_of(metric.id), median_of(values));
  }
  return typical;
}

Figures spread_within(std::span<const RunGroup> groups) {
  constexpr double kDeviationsInMedianDeviation = 1.4826;  // Of a normal distribution.
  Figures spread;
  for (const Metric& metric : metrics()) {
    std::vector<double> deviations;
    for (const RunGroup& group : groups) {
      const std::vector<double> values = sorted_values(group, figure_of(metric.id));
      const double median = values.empty() ? 0 : median_of(values);
      // The run that is the median says nothing of the spread.
      for (size_t at = 0; at < values.size(); ++at) {
        if (2 * at + 1 != values.size()) deviations.push_back(std::abs(values[at] - median));
      }
    }
    if (!deviations.empty())
      spread.set(figure_of(metric.id), 3 * kDeviationsInMedianDeviation * median_of(deviations));
  }
  return spread;
}

}  // namespace ktrace::analyze
