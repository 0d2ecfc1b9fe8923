#include <fmt/format.h>

#include <algorithm>

#include "analyze/findings/rule.h"
#include "base/units.h"
#include "model/programs.h"

namespace ktrace::analyze {
namespace {

constexpr BlameSelection kPathDirs = {.origins = {kFromPath}};

RuleResult find_path_search(const BuildProfile& build) {
  constexpr int64_t kMinMisses = 200;
  constexpr int64_t kMaxMissesPerExec = 20;
  constexpr int64_t kMinSleeps = 10;
  RuleResult result;
  Blame::Sums all;
  build.blame(kPathDirs).for_each([&](const BlameSum& dir) {
    all += dir.sums;
    if (dir.sums.misses == 0) return;
    result.contributors.add(excerpt(dir.name) + ": " + counted(dir.sums.misses, "miss", "misses"),
                            dir.sums.miss_cpu, dir.sums.slept);
  });
  const bool long_path = all.misses >= std::max(kMinMisses, kMaxMissesPerExec * build.totals.execs);
  // A cold cache makes a lookup sleep too, but only once for each name.
  const bool slow = all.sleeps >= kMinSleeps && all.sleeps >= build.totals.execs / 2;
  if (!long_path && !slow) return {};
  result.summary = fmt::format("{} in PATH for {}", counted(all.misses, "miss", "misses"),
                               counted(build.totals.execs, "exec"));
  // A shell also copies and splits a long PATH, which can take it much longer than the lookups do.
  result.ceiling = result.contributors.cpu() * kSearchCeiling;
  for (const auto& [name, tool] : build.tools) {
    if (is_shell(tool.recorded_as) || tool.under_bash.runs > 0)
      result.ceiling += tool.totals.time(Counter::run_ns);
  }
  return result;
}

}  // namespace

Rule path_search_rule() {
  return {
      .name = "path-search",
      .needs = Needs::timed_calls,
      .blame = kPathDirs,
      .fix =
          "Put the directories that hold the build's tools first in PATH, and drop those that are "
          "unused or on a slow mount.",
      .find = find_path_search,
  };
}

}  // namespace ktrace::analyze
