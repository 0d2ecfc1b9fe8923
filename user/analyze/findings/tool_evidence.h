// Phrases that say where one tool's time went.
#pragma once

#include "analyze/findings/build_profile.h"

namespace ktrace::analyze {

inline constexpr BlameSelection kDirsOfTools = {.by_tool = true};

// The cause that took most of the tool's kernel time.
const CauseInfo& largest_cause(const ToolUse& tool);

// What lies behind one cause: "faults, most in [heap]", or "lookups, most in 80,000 stat calls, ...".
std::string cause_evidence(const BuildProfile& build, const ToolUse& tool, const CauseInfo& cause);

// "a.o (in lib)", or without the directory if that is where the build began.
std::string recipe_text(const BuildProfile& build, const Job& job);

// "40 runs, the longest for a.o".
std::string runs_evidence(const BuildProfile& build, const ToolUse& tool);

}  // namespace ktrace::analyze
