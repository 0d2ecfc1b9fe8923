#include <fmt/format.h>

#include <map>

#include "analyze/findings/rule.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

// make searches its own cache of each directory, so the search shows as CPU time, not as lookups.
RuleResult find_make_implicit_rules(const BuildProfile& build) {
  constexpr int64_t kMinFiles = 200;
  constexpr int64_t kMaxPerLookup = 3;  // Times the lookup itself.
  constexpr auto kMaxPerJob = 500us;
  std::map<std::string, ProbingMake> by_dir;
  for (const ProbingMake& make : build.probing_makes) {
    if (make.files < kMinFiles || make.cpu < make.lookups * kMaxPerLookup + kMaxPerJob * make.jobs) continue;
    by_dir[make.dir].files += make.files;
    by_dir[make.dir].cpu += make.cpu + make.lookups;
  }
  RuleResult result{{}, "make tried its built-in rules on files that no rule makes"};
  for (const auto& [dir, make] : by_dir)
    result.contributors.add(fmt::format("make in {}: {}", excerpt(dir), counted(make.files, "file")),
                            make.cpu);
  return result;
}

}  // namespace

Rule make_implicit_rules_rule() {
  return {
      .name = "make-implicit-rules",
      .needs = Needs::timed_calls,
      .fix =
          "Run make -r, or put MAKEFLAGS += -r in the makefile; an empty .SUFFIXES: turns off most "
          "of the search. Each breaks a makefile that relies on a built-in rule, as Lua's does: "
          "write that rule out first.",
      .find = find_make_implicit_rules,
  };
}

}  // namespace ktrace::analyze
