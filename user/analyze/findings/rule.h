// A rule looks for a pattern that a healthy build does not have, and prices it in seconds. Each is one file
// in rules/ and one row in rules.def.
#pragma once

#include <optional>
#include <string>

#include "analyze/findings/build_profile.h"
#include "analyze/findings/contributors.h"
#include "model/findings.h"

namespace ktrace::analyze {

// With no contributors, the rule has found nothing.
struct RuleResult {
  std::string summary{};  // One clause, which also begins the evidence.
  Contributors contributors{};
  // The most CPU time that any fix could save. What the contributors waited is added to it.
  Nanos ceiling{};
  std::string fix{};  // If the rule's usual one does not fit this build.
  std::optional<Trial> trial{};
  std::vector<std::string> tools{};  // Those whose cost it explains, so that no later rule reports them.

  // For a habit of one tool. ktrace cannot tell how much of the tool's own code serves that habit, so the
  // ceiling is all the tool's time, with its sleeps.
  void add_tool(const std::string& name, const ToolUse& tool, const std::string& details, Nanos cpu,
                Nanos wait = {}) {
    contributors.add(excerpt(name) + ": " + details, cpu, wait);
    ceiling += tool.totals.time(Counter::run_ns);
    for (const auto& [call, use] : tool.calls) ceiling += call->waits_for_child ? Nanos() : use.count.wait;
    // A small habit may hide a larger cost.
    if ((cpu + wait) * 4 >= tool.cpu()) tools.push_back(name);
  }

  void add(std::string description, const Usage& usage) {
    contributors.add(std::move(description), usage.cpu);
    ceiling += usage.ceiling;
  }
};

// What a recording must have measured for a rule to judge it. The last three also need it to be the only one,
// and of a wrapped command.
enum class Needs : uint8_t {
  every_process,
  every_command,
  seconds_by_cause,
  timed_calls,
  mappings,
  graph,
  graph_and_files,
  graph_and_timed_calls,
};

// A compiler or a shell spends about as long on building a path as the kernel does on looking it up. The
// ceiling of a search allows twice that.
inline constexpr int kSearchCeiling = 3;

// What a builder and a shell can spend on one recipe, beside its command.
inline constexpr std::chrono::milliseconds kMaxRecipeOverhead{5};

inline constexpr const char* kFixForCrate =
    "If the crate is a dependency, turn off the features that are not used (cargo tree -e features lists "
    "them), keep "
    "target/ between builds, or choose a lighter crate. If it is your own, split it.";

struct Rule {
  std::string_view name;
  Needs needs = Needs::timed_calls;
  Clock clock = Clock::cpu;               // For the wall clock, the contributors' costs are waits.
  std::optional<BlameSelection> blame{};  // What `find` will ask BuildProfile::blame for.
  std::string_view fix;
  RuleResult (*find)(const BuildProfile&) = nullptr;
};

#define RULE(name) Rule name##_rule();
#include "analyze/findings/rules.def"

}  // namespace ktrace::analyze
