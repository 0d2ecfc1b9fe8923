#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyze/findings/rule.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

constexpr BlameSelection kLoaderDirs = {.origins = {kFromLoader}, .by_tool = true};

RuleResult find_loader_search(const BuildProfile& build) {
  constexpr int64_t kMinMisses = 200;
  constexpr int64_t kMaxMissesPerRun = 50;  // An entry of a library path costs up to twenty.
  constexpr int64_t kMinRuns = 20;
  constexpr auto kSlowStart = 20ms;
  struct Searches {
    Blame::Sums sums;
    std::string worst_dir;
    int64_t worst_misses = 0;
  };
  std::map<std::string, Searches> by_tool;
  build.blame(kLoaderDirs).for_each([&](const BlameSum& dir) {
    Searches& tool = by_tool[std::string(dir.tool)];
    tool.sums += dir.sums;
    if (dir.sums.misses <= tool.worst_misses) return;
    tool.worst_dir = dir.name;
    tool.worst_misses = dir.sums.misses;
  });
  RuleResult result{"The dynamic loader is slow to start"};
  for (const auto& [name, tool] : build.tools) {
    const Blame::Sums& sums = by_tool[name].sums;
    const int64_t runs = tool.totals.execs;
    const Nanos startup = tool.totals.time(Counter::startup_ns);
    const bool searches = sums.misses >= std::max(kMinMisses, kMaxMissesPerRun * runs) &&
                          (sums.miss_cpu + sums.slept) * 20 >= own_cpu(tool.totals.counters);
    const bool slow =
        runs >= kMinRuns && startup >= kSlowStart * runs && startup * 2 >= own_cpu(tool.totals.counters);
    if (!searches && (!slow || build.explained.contains(name))) continue;
    std::string text = counted(runs, "run") + ", " + counted(sums.misses, "miss", "misses");
    if (searches) text += fmt::format(" (most in {})", excerpt(by_tool[name].worst_dir));
    result.add_tool(name, tool, text, std::max(startup, sums.miss_cpu), sums.slept);
  }
  return result;
}

}  // namespace

Rule loader_search_rule() {
  return {
      .name = "loader-search",
      .needs = Needs::timed_calls,
      .blame = kLoaderDirs,
      .fix = "Trim LD_LIBRARY_PATH and the tool's RUNPATH, or link the tool statically.",
      .find = find_loader_search,
  };
}

}  // namespace ktrace::analyze
