#include <fmt/format.h>

#include <map>

#include "analyze/findings/rule.h"
#include "analyze/findings/trials.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

RuleResult find_configure_checks(const BuildProfile& build) {
  constexpr int64_t kMinProbes = 10;
  std::map<std::string, int64_t> probes;
  for (const Invocation& each : build.invocations) {
    const Job& job = each.recording->job(each.compile.job);
    if (job.builder == "configure" && each.all.runs > 1) ++probes[job.dir];
  }
  RuleResult result;
  int64_t all_probes = 0;
  for (const auto& [dir, configure] : build.configures) {
    // Only autoconf's scripts have steps, and a cache.
    if (configure.cached || configure.checks == 0 || probes[dir] < kMinProbes) continue;
    result.contributors.add(
        fmt::format("configure in {}: {}", excerpt(dir), counted(configure.checks, "check")),
        configure.checking);
    result.ceiling += std::max(configure.usage.ceiling, configure.wall);
    all_probes += probes[dir];
  }
  result.summary = fmt::format("configure ran the compiler {} times, and kept none of its answers",
                               human_count(all_probes));
  result.tools = {"configure"};
  if (program_of(build) == "configure") result.trial = Trial{.arguments = {"-C"}};
  return result;
}

}  // namespace

Rule configure_checks_rule() {
  return {
      .name = "configure-checks",
      .needs = Needs::every_command,
      .fix =
          "Run configure -C, so that each run after the first reads config.cache; --cache-file=FILE keeps "
          "that outside the tree. Delete the cache when a compiler or a library changes, or its answers will "
          "be stale.",
      .find = find_configure_checks,
  };
}

}  // namespace ktrace::analyze
