#include <fmt/format.h>

#include "analyze/findings/rule.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

RuleResult find_make_shell(const BuildProfile& build) {
  constexpr int64_t kMinRuns = 5;
  RuleResult result{{}, "make ran the same $(shell) command again and again"};
  for (const ShellCommand& command : build.shell_commands) {
    if (command.runs < kMinRuns) continue;
    result.contributors.add(
        fmt::format("$(shell {}): {}", excerpt(command.text), counted(command.runs, "run")),
        build.make_cost_per_job * command.runs + command.cpu, command.wait,
        1 / static_cast<double>(command.runs));
  }
  return result;
}

}  // namespace

Rule make_shell_rule() {
  return {
      .name = "make-shell",
      .needs = Needs::every_process,
      .fix =
          "Have it run once, at its first use: NAME = $(eval NAME := $$(shell CMD))$(NAME). That is "
          "safe only if CMD gives the same answer from then on. A plain := would run it as the "
          "makefile is read, before any file that it needs has been built.",
      .find = find_make_shell,
  };
}

}  // namespace ktrace::analyze
