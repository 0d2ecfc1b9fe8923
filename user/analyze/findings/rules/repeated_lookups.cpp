#include <fmt/format.h>

#include "analyze/findings/rule.h"
#include "base/path.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

constexpr BlameSelection kRepeatedPaths = {.kind = Blame::Kind::repeat, .by_tool = true, .by_origin = true};

RuleResult find_repeated_lookups(const BuildProfile& build) {
  constexpr int64_t kMinHits = 1000;
  constexpr int64_t kChecksPerRun = 16;
  RuleResult result{"One process found the same path again and again"};
  int64_t hits = 0;
  std::set<std::string> finders;
  build.blame(kRepeatedPaths).for_each([&](const BlameSum& path) {
    // A shell or a make checks a program a few times whenever it runs it.
    const auto program = build.tools.find(std::string(base_name(path.name)));
    if (program != build.tools.end() && path.sums.hits <= kChecksPerRun * program->second.images) return;
    hits += path.sums.hits;
    result.contributors.add(fmt::format("{} found {} about {} times", excerpt(path.tool), excerpt(path.name),
                                        human_count(path.sums.hits)),
                            path.sums.hit_cpu);
    finders.emplace(path.tool);
  });
  for (const auto& [name, tool] : build.tools) {
    if (!finders.contains(tool.recorded_as)) continue;
    result.ceiling += tool.totals.time(Counter::run_ns);
    if (result.contributors.cpu() * 2 >= tool.totals.time(Counter::lookup_ns)) result.tools.push_back(name);
  }
  return hits >= kMinHits ? result : RuleResult{};
}

}  // namespace

Rule repeated_lookups_rule() {
  return {
      .name = "repeated-lookups",
      .needs = Needs::timed_calls,
      .blame = kRepeatedPaths,
      .fix = "Have the tool remember the answer, or keep the file open.",
      .find = find_repeated_lookups,
  };
}

}  // namespace ktrace::analyze
