#include <fmt/format.h>

#include <map>

#include "analyze/findings/rule.h"
#include "analyze/findings/trials.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

// make searches its own cache of each directory, so the search shows as CPU time, not as lookups. So does the
// reading of makefiles, which their size gives away.
RuleResult find_make_implicit_rules(const BuildProfile& build) {
  constexpr int64_t kMinFiles = 200;
  constexpr int64_t kMaxPerLookup = 3;  // Times the lookup itself.
  constexpr auto kMaxPerJob = 500us;
  constexpr auto kMaxPerByte = 100ns;
  constexpr auto kMaxPerFile = 600us;
  std::map<std::string, Usage> by_dir;
  for (const BuilderUse& make : build.builders) {
    const Counters& counters = make.counters;
    const int64_t files = counters[Counter::stat].value_or(0) - counters[Counter::stat_failed].value_or(0);
    if (!make.builtin_rules || files < kMinFiles) continue;
    const Nanos lookups = counters.time(Counter::lookup_ns);
    const Nanos cpu = own_cpu(counters) - counters.time(Counter::spawn_ns) -
                      kMaxPerByte * counters[Counter::read_bytes].value_or(0);
    if (cpu - lookups < lookups * kMaxPerLookup + kMaxPerJob * make.jobs || cpu > kMaxPerFile * files)
      continue;
    by_dir[make.job->dir] += {files, cpu, counters.time(Counter::run_ns)};
  }
  RuleResult result{"make tried its built-in rules on files that no rule makes"};
  for (const auto& [dir, make] : by_dir)
    result.add(fmt::format("make in {}: {}", excerpt(dir), counted(make.runs, "file")), make);
  result.trial = make_trial(build, "-r");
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
