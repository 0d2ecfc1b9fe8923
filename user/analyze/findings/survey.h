// All that the rules need to know of some recordings, gathered in one pass.
#pragma once

#include <map>

#include "model/metrics.h"
#include "store/recording.h"

namespace ktrace::analyze {

struct CallUse {
  CallCount count;     // Its CPU time takes in the way back to user mode.
  int64_t images = 0;  // Of those that made such a call, for the most widely made one.
};

struct ToolUse {
  Totals totals;
  int64_t images = 0;
  std::unordered_map<const Syscall*, CallUse> calls;
  // Its runs that were short, and neither a compiler's, a make's nor a $(shell) call's.
  int64_t helper_runs = 0;
  Nanos helper_cpu{};

  // The sum of the calls that spaces part in `names`.
  [[nodiscard]] CallUse use_of(std::string_view names) const;
};

// One command that $(shell) ran in one directory.
struct ShellCommand {
  std::string text;
  int64_t runs = 0;
  Nanos cpu{};
  Nanos wait{};  // The rest of the time for which make stood still.
};

// One make that had its built-in rules on.
struct ProbingMake {
  std::string dir;
  int64_t files = 0, jobs = 0;
  Nanos lookups{};
  Nanos cpu{};  // Less those and its forks.
};

struct Survey {
  Totals whole;
  Nanos wall{};
  bool timed = false;  // Some recording has each call's time, and blame.
  double bare_call_ns = 0;
  std::map<std::string, ToolUse> tools;
  std::map<std::pair<std::string, std::string>, Nanos> recipe_lookups;  // By name and directory.
  std::vector<ShellCommand> shell_commands;
  Nanos make_cost_of_a_job{};
  std::vector<ProbingMake> probing_makes;
  std::vector<Blame> blames;  // One for each kind, tool, name and origin; none of single paths.
};

// CPU time as it would have been with no probe.
Nanos own_cpu(const Counters& counters);

Survey survey_of(const store::Recordings& recordings);

}  // namespace ktrace::analyze
