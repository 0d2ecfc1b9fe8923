#include <fmt/format.h>

#include <map>

#include "analyze/findings/rule.h"
#include "analyze/findings/trials.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

RuleResult find_libtool(const BuildProfile& build) {
  constexpr int64_t kMinRuns = 3;
  std::map<std::string, Usage> by_mode;
  int64_t runs = 0;
  for (const Invocation& each : build.invocations) {
    if (!each.libtool) continue;
    by_mode[each.compile.kind] += {1, each.script.cpu, each.script.ceiling + kMaxRecipeOverhead};
    ++runs;
  }
  if (runs < kMinRuns) return {};
  RuleResult result;
  for (const auto& [mode, usage] : by_mode)
    result.add(counted(usage.runs, mode == "link" ? "link" : "compile"), usage);
  result.summary = fmt::format("libtool's own script and its helpers took {} for each of {}",
                               human_time(result.contributors.cpu() / runs), counted(runs, "command"));
  result.tools = {"libtool"};
  if (is_installed("rlibtool")) result.trial = make_trial(build, "LIBTOOL=rlibtool");
  return result;
}

}  // namespace

Rule libtool_rule() {
  return {
      .name = "libtool",
      .needs = Needs::every_command,
      .fix =
          "Use slibtool, which is a compiled program: make LIBTOOL=rlibtool. It may not make the same files. "
          "Or call the compiler directly.",
      .find = find_libtool,
  };
}

}  // namespace ktrace::analyze
