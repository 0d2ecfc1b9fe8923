// All that the rules need to know of some recordings, gathered in one pass.
#pragma once

#include <map>
#include <memory>

#include "analyze/blame_sums.h"
#include "model/metrics.h"
#include "store/recording.h"

namespace ktrace::analyze {

struct CallUse {
  CallCount count;     // The CPU time includes the return to user mode.
  int64_t images = 0;  // How many made the call. For several calls, the highest such number.
};

struct ToolUse {
  Totals totals;
  int64_t images = 0;
  std::unordered_map<const Syscall*, CallUse> calls;
  // The tool's runs that were short, and neither a compiler's, a make's nor a $(shell) call's.
  int64_t helper_runs = 0;
  Nanos helper_cpu{};

  // The sum of the calls in `names`, which are separated by spaces.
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
  Nanos cpu{};  // Without the time of its lookups and its forks.
};

struct BuildProfile {
  struct RecipeLookups {
    std::string recipe;
    Nanos time{};
  };

  Totals totals;
  Nanos wall{};
  bool timed = false;  // Some recording has each call's time, and blame.
  double bare_call_ns = 0;
  std::map<std::string, ToolUse> tools;
  std::optional<RecipeLookups> most_lookups;  // The recipe whose lookups took longest.
  std::vector<ShellCommand> shell_commands;
  Nanos make_cost_per_job{};
  std::vector<ProbingMake> probing_makes;
  std::vector<std::unique_ptr<BlameSums>> blame_sums;

  // For one of the selections that profile_of was given. No other blame is kept.
  [[nodiscard]] BlameSums& blame(const BlameSelection& selection) const;
};

// CPU time as it would have been with no probe.
Nanos own_cpu(const Counters& counters);

BuildProfile profile_of(const store::Recordings& recordings, std::span<const BlameSelection> selections);

}  // namespace ktrace::analyze
