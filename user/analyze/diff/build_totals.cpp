#include "analyze/diff/build_totals.h"

#include <algorithm>

#include "analyze/meta.h"

namespace ktrace::analyze {

BuildTotals build_totals(const ViewInput& input, const std::shared_ptr<ImageSums>& packages) {
  const auto all_runs = [&](const auto& holds) {
    return std::ranges::all_of(input.recordings, [&](const auto& each) { return holds(each->run()); });
  };
  BuildTotals build{meta_of(input.recordings), {}, all_runs([](const Run& run) { return run.finished; })};
  packages->finish(build.meta);
  if (packages->size() == 0) return build;
  const Totals total = packages->total();
  for (const Metric& metric : metrics()) {
    if (const auto number = as_number(metric.of(total, packages->context())))
      build.figures.set(figure_of(metric.id), *number);
  }
  if (!input.query.is_filtered() && all_runs([](const Run& run) { return !run.is_live(); })) {
    build.figures.set(Figure::wall_s, build.meta.wall_s);
    return build;
  }
  // A live recording lasts for as long as its recorder ran, whatever was built, so the packages' times count.
  const CostResult sorted = sorted_result(packages, {}, {});
  for (const size_t row : *sorted.order)
    build.figures.add(Figure::wall_s, as_number(packages->figure(row, Figure::wall_s)).value_or(0));
  return build;
}

bool has_failed(const Meta& meta) {
  return std::ranges::any_of(meta.recordings,
                             [](const Run& run) { return run.wait_status.value_or(0) != 0; });
}

std::optional<Mismatch> find_mismatch(const BuildTotals& before, const BuildTotals& after,
                                      const std::function<bool(Loss)>& matters) {
  using Kind = Mismatch::Kind;
  for (const auto& [is_old, build] : {std::pair{true, &before}, {false, &after}}) {
    if (!build->finished) return Mismatch{Kind::unfinished, is_old};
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
  if (has_failed(before.meta) == has_failed(after.meta)) return std::nullopt;
  return Mismatch{Kind::one_failed, has_failed(before.meta)};
}

}  // namespace ktrace::analyze
