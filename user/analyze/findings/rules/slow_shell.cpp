#include <fmt/format.h>

#include "analyze/findings/rule.h"
#include "analyze/findings/trials.h"
#include "base/text.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

// Only autotools' scripts are known to work under any POSIX shell.
RuleResult find_slow_shell(const BuildProfile& build) {
  constexpr const char* kDash = "/bin/dash";
  const auto under_bash = [&](const char* name) {
    const auto tool = build.tools.find(name);
    return tool != build.tools.end() && tool->second.under_bash.runs > 0;
  };
  if (!under_bash("libtool") && !under_bash("configure")) return {};
  RuleResult result;
  for (const auto& [name, tool] : build.tools) {
    // What a child does before its exec is bash's work too.
    result.ceiling += tool.other_work.ceiling;
    if (tool.under_bash.runs == 0 || !has_word("libtool configure config.status bash", name)) continue;
    result.contributors.add(
        excerpt(name == "bash" ? "recipes' own lines" : name) + ": " + counted(tool.under_bash.runs, "run"),
        tool.under_bash.cpu);
  }
  if (result.contributors.cpu() * 20 < build.cpu()) return {};
  for (const Invocation& each : build.invocations)
    result.ceiling += each.libtool ? each.script.ceiling : Nanos();
  for (const auto& [dir, configure] : build.configures) result.ceiling += configure.usage.ceiling;
  result.summary = fmt::format("bash took {} of the CPU time to run scripts that a lighter shell could",
                               share_of(result.contributors.cpu(), build.cpu()));
  if (!is_installed(kDash)) return result;
  result.trial = under_bash("configure") ? Trial{.variables = {std::string("CONFIG_SHELL=") + kDash}}
                                         : make_trial(build, std::string("SHELL=") + kDash);
  return result;
}

}  // namespace

Rule slow_shell_rule() {
  return {
      .name = "slow-shell",
      .needs = Needs::every_command,
      .fix =
          "Have dash run them: CONFIG_SHELL=/bin/dash ./configure, or for a tree that is configured already, "
          "make SHELL=/bin/dash. That breaks a script or a recipe that uses bash's own syntax.",
      .find = find_slow_shell,
  };
}

}  // namespace ktrace::analyze
