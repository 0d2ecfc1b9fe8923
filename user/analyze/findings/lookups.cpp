#include "analyze/findings/lookups.h"

#include <fmt/format.h>

#include "analyze/findings/rule.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

std::string lookups_evidence(const BuildProfile& build) {
  using enum Counter;
  const Totals& totals = build.totals;
  std::string text = "Lookups";
  if (totals.counters[stat]) {
    int64_t all = 0, failed = 0;
    for (const Counter counter : {stat, open, access, readlink}) all += totals.count(counter);
    for (const Counter counter : {stat_failed, open_failed, access_failed, readlink_failed})
      failed += totals.count(counter);
    text = fmt::format("{0}{1} stat, open, access and readlink calls, of which {2}{3} failed,",
                       totals.is_estimated() ? "An estimated " : "", human_count(all),
                       totals.is_estimated() ? "about " : "", human_count(failed));
  }
  if (!totals.counters[lookup_ns]) return text + " were not timed.";
  text += fmt::format(" took {} of the CPU time.",
                      human_share(to_seconds(totals.time(lookup_ns)), to_seconds(own_cpu(totals.counters))));
  const auto& worst = build.most_lookups;
  if (!worst) return text;
  return text + fmt::format(" The worst recipe is {}, with {}.", excerpt(worst->recipe),
                            human_seconds(to_seconds(worst->time)));
}

}  // namespace

Finding lookups_finding(const BuildProfile& build) {
  Finding finding{.name = "lookups", .evidence = lookups_evidence(build)};
  if (const auto time = build.totals.counters[Counter::lookup_ns]) {
    const Nanos cost(*time);
    finding.cost_s = to_seconds(cost);
    finding.saving_max_s =
        to_seconds(std::clamp(build.totals.time(Counter::run_ns), cost, cost * kSearchCeiling));
    if (build.cpu() > Nanos()) finding.share = to_seconds(cost) / to_seconds(build.cpu());
  }
  return finding;
}

}  // namespace ktrace::analyze
