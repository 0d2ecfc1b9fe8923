// A rule looks for a pattern that a healthy build does not have, and prices it in seconds. Each is one file
// in rules/ and one row in rules.def.
#pragma once

#include <optional>
#include <string>

#include "analyze/findings/build_profile.h"
#include "analyze/findings/contributors.h"

namespace ktrace::analyze {

// With no contributors, the rule has found nothing.
struct RuleResult {
  Contributors contributors;
  std::string summary;  // One clause, which also begins the evidence.
};

// What a recording must have measured for a rule to judge it.
enum class Needs : uint8_t { every_process, seconds_by_cause, timed_calls };

// Building a path costs a program about as much as looking it up costs the kernel.
inline constexpr double kSearchAllowance = 1;
inline constexpr double kLoopAllowance = 0.3;

struct Rule {
  std::string_view name;
  Needs needs = Needs::timed_calls;
  double allowance = 0;  // For the program's own work round the calls, as a share of their time.
  std::optional<BlameSelection> blame{};  // What `find` will ask BuildProfile::blame for.
  std::string_view fix;
  RuleResult (*find)(const BuildProfile&) = nullptr;
};

#define RULE(name) Rule name##_rule();
#include "analyze/findings/rules.def"

}  // namespace ktrace::analyze
