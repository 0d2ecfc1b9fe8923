#include <fmt/format.h>

#include <algorithm>

#include "analyze/findings/rule.h"
#include "analyze/findings/tool_evidence.h"
#include "analyze/findings/trials.h"
#include "base/text.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

// That the command itself took time is news only if a builder did the work. CMake and Meson also run one as
// they configure.
bool is_front_end(const BuildProfile& build) {
  if (has_word("cmake meson", program_of(build)))
    return build.command.size() > 1 && has_word("--build compile", build.command[1]) &&
           !build.builders.empty();
  return std::ranges::any_of(build.builders, [](const BuilderUse& each) { return each.jobs > 0; });
}

RuleResult find_costly_tool(const BuildProfile& build) {
  constexpr auto kMinCpu = 250ms;
  RuleResult result;
  Nanos costliest{};
  for (const auto& [name, tool] : build.tools) {
    Usage work = tool.other_work;
    if (!build.found.contains("make-shell")) work += tool.in_shell_calls;
    const Nanos cpu = work.cpu;
    const bool is_the_work = name == program_of(build) && !is_front_end(build);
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
