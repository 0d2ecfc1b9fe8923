#include "analyze/overview.h"

#include "analyze/findings/findings.h"
#include "analyze/meta.h"
#include "analyze/timeline/wall_time.h"
#include "analyze/views.h"
#include "analyze/views/groupings.h"
#include "base/statistics.h"

namespace ktrace::analyze {
namespace {

CompileSummary summary_of_compiles(const ImageSums& invocations) {
  constexpr std::array kCounters = {Counter::stat, Counter::stat_failed, Counter::open, Counter::open_failed};
  std::array<std::vector<int64_t>, kCounters.size()> samples;
  CompileSummary summary;
  bool estimated = false;  // The windows see few compiles, and only a piece of each.
  summary.invocations = invocations.size();
  for (size_t row = 0; row < invocations.size(); ++row) {
    summary.probes += invocations.labels(row).name.kind == "probe" ? 1 : 0;
    if (invocations.labels(row).name.kind != "compile") continue;
    ++summary.compiles;
    const Totals& totals = invocations.totals(row);
    estimated |= totals.is_estimated();
    if (!totals.counters[Counter::stat]) continue;
    for (size_t at = 0; at < kCounters.size(); ++at) samples.at(at).push_back(totals.count(kCounters.at(at)));
  }
  if (!samples[0].empty() && !estimated)
    summary.medians = {median_of(samples[0]), median_of(samples[1]), median_of(samples[2]),
                       median_of(samples[3])};
  return summary;
}

}  // namespace

Overview overview_of(const store::Recordings& recordings, const Query& query,
                     const std::vector<Timeline>& timelines, GraphCache* graphs) {
  const Query by_recipe{"recipe", query.recipe, query.package};
  ImageSums compiles(recordings, group_by_compile()), packages(recordings, group_by_package());
  const CostResult recipes = cost_report({recordings, by_recipe, [&](const ScannedImage& scanned) {
                                            compiles.add(scanned);
                                            packages.add(scanned);
                                          }});
  Meta meta = recipes.table.meta;
  packages.finish(meta);
  const size_t rows = recipes.rows->size();
  const auto highest = std::ranges::max_element(
      timelines, {}, [](const Timeline& each) { return each.run.peak_memory_bytes; });
  return {.recipes = recipes.table,
          .has_named_recipes = rows > 1 || (rows == 1 && recipes.rows->labels(0).name.name != kNoRow),
          .totals = packages.total(),
          .context = packages.context(),
          .compiles = summary_of_compiles(compiles),
          .findings = findings(recordings, graphs),
          .core_use = core_use_of(timelines),
          .critical_path = summary_of(path_stages_of(timelines)),
          .at_peak = highest != timelines.end() ? highest->at_peak : std::vector<MemoryHolder>()};
}

Totals totals_of(const store::Recordings& recordings, const Query& query) {
  Meta meta = meta_of(recordings);
  return sum_images({recordings, query}, group_by_package(), meta)->total();
}

}  // namespace ktrace::analyze
