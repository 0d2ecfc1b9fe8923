#include <fmt/format.h>

#include "analyze/findings/rule.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

// Where each make runs it only once, := is in place already.
constexpr const char* kOnceForAllMakes =
    "Each sub-make runs it anew. Have the top one hand the answer down: put NAME := $(shell CMD) and export "
    "NAME "
    "inside ifndef NAME. That is safe only if CMD gives the same answer in every directory, and reads no "
    "file "
    "that the build writes.";

RuleResult find_make_shell(const BuildProfile& build) {
  constexpr std::chrono::microseconds kMaxToStart{300};  // make's own time for each, outside the kernel.
  constexpr int64_t kMinRuns = 5;
  RuleResult result{"make ran the same $(shell) command again and again"};
  Nanos costliest{};
  for (const ShellCommand& command : build.shell_commands) {
    const int64_t runs = command.usage.runs;
    if (runs < kMinRuns) continue;
    const Nanos starting = build.make_cost_per_job * runs;
    const std::string makes = command.makes > 1 ? " in " + counted(command.makes, "make") : "";
    result.contributors.add(
        fmt::format("$(shell {}): {}{}", excerpt(command.text), counted(runs, "run"), makes),
        starting + command.usage.cpu, command.wait);
    result.ceiling += command.usage.ceiling + starting + kMaxToStart * runs;
    if (command.usage.cpu + command.wait <= costliest) continue;
    costliest = command.usage.cpu + command.wait;
    result.fix = command.makes * 2 > runs ? kOnceForAllMakes : "";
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
