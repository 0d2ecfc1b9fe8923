#include <fmt/format.h>

#include "analyze/findings/rule.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

RuleResult find_process_storm(const BuildProfile& build) {
  constexpr int64_t kMinRuns = 200;
  RuleResult result;
  int64_t runs = 0;
  for (const auto& [name, tool] : build.tools) {
    runs += tool.helper_runs;
    if (tool.helper_runs > 0)
      result.contributors.add(excerpt(name) + ": " + counted(tool.helper_runs, "run"), tool.helper_cpu);
  }
  const Nanos cpu = own_cpu(build.totals.counters);
  if (runs < kMinRuns || result.contributors.cpu() * 5 < cpu) return {};
  result.summary = fmt::format("{} short helpers took {} of the CPU time", human_count(runs),
                               human_share(to_seconds(result.contributors.cpu()), to_seconds(cpu)));
  return result;
}

}  // namespace

Rule process_storm_rule() {
  return {
      .name = "process-storm",
      .needs = Needs::every_process,
      .fix =
          "Cache what the helpers work out (configure -C), or use a lighter wrapper, such as "
          "slibtool for libtool.",
      .find = find_process_storm,
  };
}

}  // namespace ktrace::analyze
