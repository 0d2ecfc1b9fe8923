#include <fmt/format.h>

#include "analyze/findings/rule.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

constexpr BlameSelection kIncludeDirs = {.origins = {kFromInclude, kFromSystemInclude}};

// Each system header misses in every entry, so a few entries that are all in use are simply the price.
RuleResult find_include_search(const BuildProfile& build) {
  constexpr int64_t kMinMisses = 200;
  constexpr int64_t kMinUseless = 5;
  constexpr int64_t kManyEntries = 20;
  BlameSums& dirs = build.blame(kIncludeDirs);
  int64_t entries = 0, useless = 0, misses = 0;
  dirs.for_each([&](const BlameSum& dir) {
    ++entries;
    useless += dir.sums.hits == 0 ? 1 : 0;
    misses += dir.sums.misses;
  });
  const bool many = entries >= kManyEntries;
  if (misses < kMinMisses || (useless < kMinUseless && !many)) return {};
  RuleResult result{fmt::format("{} in {} include directories, of which {} never hit",
                                counted(misses, "miss", "misses"), human_count(entries),
                                human_count(useless))};
  dirs.for_each([&](const BlameSum& dir) {
    const Blame::Sums& sums = dir.sums;
    if (sums.misses == 0) return;
    result.contributors.add(fmt::format("{}: {}{}", excerpt(dir.name), counted(sums.misses, "miss", "misses"),
                                        sums.hits == 0 ? " and no hit" : ""),
                            sums.miss_cpu);
  });
  result.ceiling = result.contributors.cpu() * kSearchCeiling;
  for (const Invocation& invocation : build.invocations) result.tools.push_back(invocation.compile.compiler);
  result.tools.insert(result.tools.end(), {"cc1", "cc1plus"});
  return result;
}

}  // namespace

Rule include_search_rule() {
  return {
      .name = "include-search",
      .needs = Needs::timed_calls,
      .blame = kIncludeDirs,
      .fix =
          "Drop the -I and -isystem entries that never hit, and put those that hit most first. "
          "ktrace report --by dir lists them all.",
      .find = find_include_search,
  };
}

}  // namespace ktrace::analyze
