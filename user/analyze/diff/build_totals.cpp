#include "analyze/diff/build_totals.h"

#include <algorithm>

#include "analyze/meta.h"
#include "analyze/views.h"

namespace ktrace::analyze {

void RunEndings::add(const ScannedImage& scanned) {
  if (!scanned.wanted) return;
  const Package& package = scanned.recording.package(scanned.image.package);
  all_whole &= package.wait_status && !package.partial && !scanned.image.partial;
  any_failed |= package.wait_status.value_or(0) != 0;
}

BuildTotals build_totals(const ViewInput& input, const std::shared_ptr<ImageSums>& packages,
                         const RunEndings& endings) {
  const store::Recordings& recordings = input.recordings;
  const auto all_runs = [&](const auto& holds) {
    return std::ranges::all_of(recordings, [&](const auto& each) { return holds(each->run()); });
  };
  const bool of_packages = !input.query.package.empty();
  const bool live = !all_runs([](const Run& run) { return !run.is_live(); });
  const bool has_whole_runs = of_packages && endings.all_whole &&
                              std::ranges::all_of(recordings, &store::Recording::has_all_segments);
  BuildTotals build{.meta = meta_of(recordings),
                    .figures = {},
                    .finished = !recordings.lacks_files &&
                                (has_whole_runs || all_runs([](const Run& run) { return run.finished; })),
                    .failed = !all_runs([](const Run& run) { return run.wait_status.value_or(0) == 0; }) ||
                              (of_packages && endings.any_failed),
                    .thinned = lacks_wanted_work(recordings, input.query),
                    .builds = of_packages || live ? 0 : recordings.size()};
  packages->finish(build.meta);
  if (packages->size() == 0) return build;
  const Totals total = packages->total();
  for (const Metric& metric : metrics()) {
    if (const auto number = as_number(metric.of(total, packages->context())))
      build.figures.set(figure_of(metric.id), *number);
  }
  if (!input.query.is_filtered() && !live) {
    build.figures.set(Figure::wall_s, build.meta.wall_s);
    return build;
  }
  // A live recording lasts for as long as its recorder ran, whatever was built, so the packages' times count.
  const CostResult sorted = sorted_result(packages, {}, {});
  for (const size_t row : *sorted.order)
    build.figures.add(Figure::wall_s, as_number(packages->figure(row, Figure::wall_s)).value_or(0));
  return build;
}

std::optional<Mismatch> find_mismatch(const BuildTotals& before, const BuildTotals& after,
                                      const std::function<bool(Loss)>& matters) {
  using Kind = Mismatch::Kind;
  for (const auto& [is_old, build] : {std::pair{true, &before}, {false, &after}}) {
    if (!build->finished) return Mismatch{Kind::unfinished, is_old};
    if (build->thinned) return Mismatch{Kind::thinned, is_old};
    for (const auto& [loss, events] : build->meta.losses) {
      if (matters(loss)) return Mismatch{Kind::events_lost, is_old, loss};
    }
    for (const Run& run : build->meta.recordings) {
      const Run& first = before.meta.recordings.empty() ? run : before.meta.recordings.front();
      if (run.source == first.source && run.detail == first.detail) continue;
      return Mismatch{.kind = Kind::recorded_differently,
                      .one = {first.source, first.detail},
                      .other = {run.source, run.detail}};
    }
  }
  if (before.builds != after.builds && before.builds > 0 && after.builds > 0)
    return Mismatch{Kind::run_counts_differ};
  if (before.failed == after.failed) return std::nullopt;
  return Mismatch{Kind::one_failed, before.failed};
}

}  // namespace ktrace::analyze
