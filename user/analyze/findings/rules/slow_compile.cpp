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
  constexpr int64_t kTimesTheOthers = 10;
  constexpr auto kMinCpu = 1s;
  std::vector<const Invocation*> compiles;
  Nanos all{};
  for (const Invocation& each : build.invocations) {
    if (each.compile.kind != "compile") continue;
    compiles.push_back(&each);
    all += each.all.cpu;
  }
  if (compiles.size() < kMinCompiles) return {};
  const Invocation& slowest =
      **std::ranges::max_element(compiles, {}, [](const Invocation* each) { return each->all.cpu; });
  const Nanos cpu = slowest.all.cpu, mean = (all - cpu) / (std::ssize(compiles) - 1);
  if (cpu < kMinCpu || cpu < mean * kTimesTheOthers || cpu * 5 < build.cpu()) return {};
  const Job& job = slowest.recording->job(slowest.compile.job);
  const bool crate = job.kind == JobKind::crate;
  RuleResult result{fmt::format("{} alone took {} of the CPU time, where the other compiles took {} each",
                                excerpt(crate ? "The crate " + job.name : slowest.compile.name), share_of(cpu, build.cpu()), human_time(mean))};
  result.add(fmt::format("{}, for {}", excerpt(slowest.compile.compiler),
                         recipe_text(build, job)),
             slowest.all);
  if (crate) result.fix = kFixForCrate;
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
