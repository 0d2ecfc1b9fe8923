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
    // The script or the builder that starts the helpers would have less to do as well.
    result.ceiling += tool.other_work.ceiling;
    if (tool.helpers.runs == 0) continue;
    runs += tool.helpers.runs;
    result.contributors.add(excerpt(name) + ": " + counted(tool.helpers.runs, "run"), tool.helpers.cpu);
    if (tool.helpers.cpu * 2 >= tool.cpu()) result.tools.push_back(name);
  }
  result.ceiling += build.ceiling_of_builders();
  if (runs < kMinRuns || result.contributors.cpu() * 5 < build.cpu()) return {};
  result.summary = fmt::format("{} short helpers took {} of the CPU time", human_count(runs),
                               share_of(result.contributors.cpu(), build.cpu()));
  return result;
}

}  // namespace

Rule process_storm_rule() {
  return {
      .name = "process-storm",
      .needs = Needs::every_process,
      .fix =
          "Give each helper many files at once, or use the shell's and make's own functions in its place. "
          "ktrace report --by process shows what starts them.",
      .find = find_process_storm,
  };
}

}  // namespace ktrace::analyze
