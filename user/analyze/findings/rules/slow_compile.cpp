#include <fmt/format.h>

#include <algorithm>

#include "analyze/findings/rule.h"
#include "analyze/findings/tool_evidence.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

RuleResult find_slow_compile(const BuildProfile& build) {
  constexpr size_t kMinCompiles = 5;
  constexpr int64_t kTimesTheNext = 3;
  constexpr auto kMinCpu = 1s;
  std::vector<const Invocation*> compiles;
  for (const Invocation& each : build.invocations) {
    if (each.compile.kind == "compile") compiles.push_back(&each);
  }
  if (compiles.size() < kMinCompiles) return {};
  std::ranges::partial_sort(compiles, compiles.begin() + 2, std::greater(),
                            [](const Invocation* each) { return each->all.cpu; });
  const Invocation& slowest = *compiles[0];
  const Nanos cpu = slowest.all.cpu, next = compiles[1]->all.cpu;
  if (cpu < kMinCpu || cpu < next * kTimesTheNext || cpu * 5 < build.cpu()) return {};
  const Job& job = slowest.recording->job(slowest.compile.job);
  const bool crate = job.kind == JobKind::crate;
  RuleResult result{fmt::format("{} alone took {} of the CPU time, and no other compile over {}",
                                excerpt(crate ? "The crate " + job.name : slowest.compile.name),
                                share_of(cpu, build.cpu()), human_time(next))};
  result.add(fmt::format("{}, for {}", excerpt(slowest.compile.compiler), recipe_text(build, job)),
             slowest.all);
  if (crate) result.fix = kFixForCrate;
  if (slowest.compile.compiler == "javac" || slowest.compile.compiler.starts_with("go "))
    result.fix = "Split the package, so that its parts compile side by side and change apart.";
  return result;
}

}  // namespace

Rule slow_compile_rule() {
  return {
      .name = "slow-compile",
      .needs = Needs::every_command,
      .fix =
          "Split the source, so that its parts compile side by side and change apart. gcc -ftime-report and "
          "clang -ftime-trace say where its time goes.",
      .find = find_slow_compile,
  };
}

}  // namespace ktrace::analyze
