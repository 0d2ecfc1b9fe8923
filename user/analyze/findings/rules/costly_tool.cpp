#include <fmt/format.h>

#include "analyze/findings/rule.h"
#include "analyze/findings/tool_evidence.h"
#include "analyze/findings/trials.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

RuleResult find_costly_tool(const BuildProfile& build) {
  constexpr auto kMinCpu = 250ms;
  RuleResult result;
  Nanos costliest{};
  for (const auto& [name, tool] : build.tools) {
    Usage work = tool.other_work;
    if (!build.found.contains("make-shell")) work += tool.in_shell_calls;
    const Nanos cpu = work.cpu;
    // That the command itself took time is news only if a builder did the work.
    const bool is_the_work = name == program_of(build) && build.builders.empty();
    if (build.explained.contains(name) || is_the_work || cpu < kMinCpu || cpu * 10 < build.cpu()) continue;
    result.add(excerpt(name) + ": " + runs_evidence(build, tool), work);
    if (cpu <= costliest) continue;
    costliest = cpu;
    result.fix = name == program_of(build) ? fmt::format(
                                                 "{} starts {}, which does the building. Where nothing else "
                                                 "of it is needed, run that directly.",
                                                 excerpt(name), excerpt(build.builders[0].job->builder))
                                           : "";
    result.summary = fmt::format("{} took {} of the CPU time, outside any compiler that ktrace knows",
                                 excerpt(name), share_of(cpu, build.cpu()));
  }
  return result;
}

}  // namespace

Rule costly_tool_rule() {
  return {
      .name = "costly-tool",
      .needs = Needs::every_process,
      .fix =
          "No rule knows this tool's fix. Check that the build needs it, and that it runs only when its "
          "inputs change; if it runs often, give it many files at once. perf record shows where its own time "
          "goes.",
      .find = find_costly_tool,
  };
}

}  // namespace ktrace::analyze
