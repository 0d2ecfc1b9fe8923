// All that the rules need to know of some recordings, gathered in one pass.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "analyze/blame_sums.h"
#include "analyze/findings/invocations.h"
#include "analyze/findings/usage.h"
#include "analyze/graph/graph.h"
#include "analyze/views/mapping_faults.h"
#include "model/metrics.h"
#include "store/recording.h"

namespace ktrace::analyze {

struct CallUse {
  CallCount count;     // The CPU time includes the return to user mode.
  int64_t images = 0;  // How many made the call. For several calls, the highest such number.
};

// The work of one program's own code. A script is a tool of its own, and not its interpreter. What a child
// did between fork and exec is its parent's.
struct ToolUse {
  Totals totals;
  int64_t images = 0;
  std::unordered_map<const Syscall*, CallUse> calls;
  std::string recorded_as;  // Its name in the views, which for a script may be the interpreter's.
  Nanos before_exec{};      // The part of its CPU time that its children spent.
  Usage helpers;            // Its short runs, but for those of compilers, makes, configure and $(shell).
  Usage other_work;         // Its runs that were no compiler's, builder's or $(shell) call's.
  Usage in_shell_calls;     // Its runs that were a $(shell) call's, and no compiler's.
  Usage under_bash;         // Where it is a script, or a recipe's line, that bash ran.
  // Of its costliest run.
  const Job* job = nullptr;
  Nanos longest{};

  // The sum of the calls in `names`, which are separated by spaces.
  [[nodiscard]] CallUse use_of(std::string_view names) const;
  [[nodiscard]] Nanos cpu() const { return own_cpu(totals.counters); }
  [[nodiscard]] int64_t runs() const { return std::max<int64_t>(totals.execs, 1); }
};

// One command that $(shell) ran.
struct ShellCommand {
  std::string text;
  Usage usage;
  Nanos wait{};       // The rest of the time for which make stood still.
  int64_t makes = 0;  // How many ran it.
};

// The own work of one make, ninja or cargo.
struct BuilderUse {
  const Job* job = nullptr;
  Counters counters{};
  int64_t jobs = 0;            // How many it started.
  bool builtin_rules = false;  // It is a make that searched those.
};

struct ConfigureUse {
  Usage usage;
  Nanos wall{};
  Nanos checking{};  // The CPU time of its checks' children.
  int64_t checks = 0;
  bool cached = false;  // It was told to keep its answers.
};

// The longest that any process of a job slept in one system call.
struct LongestWait {
  std::string tool;
  const Syscall* call = nullptr;
  Nanos time{};
};

struct BuildProfile {
  struct RecipeLookups {
    std::string recipe;
    Nanos time{};
  };

  Totals totals;
  Nanos wall{};
  double bare_call_ns = 0;
  std::map<std::string, ToolUse> tools;
  std::optional<RecipeLookups> most_lookups;  // The recipe whose lookups took longest.
  std::vector<ShellCommand> shell_commands;
  Nanos make_cost_per_job{};
  std::vector<BuilderUse> builders;
  std::map<std::string, ConfigureUse> configures;  // By directory.
  std::vector<Invocation> invocations;
  std::vector<MappingFaults> mappings;
  std::vector<std::unique_ptr<BlameSums>> blame_sums;

  // These are only of one wrapped command.
  std::vector<std::string> launcher;  // Words such as `env CC=clang` or `timeout 60`, before the command.
  std::vector<std::string> command;
  const Graph* graph = nullptr;
  std::unordered_map<NodeId, LongestWait> waits;
  bool remakes_all = false;  // A make was given -B.

  // The rules that have found something so far, and the tools whose cost they have explained.
  std::set<std::string, std::less<>> found, explained;

  [[nodiscard]] Nanos cpu() const { return own_cpu(totals.counters); }
  // For CPU time whose own share of the probes' cost is not known.
  [[nodiscard]] Nanos without_probes(Nanos time) const {
    const Nanos all = std::max(totals.time(Counter::run_ns), Nanos(1));
    return std::chrono::floor<Nanos>(time * (to_seconds(cpu()) / to_seconds(all)));
  }
  // All the builders' own CPU time, with the probes' part.
  [[nodiscard]] Nanos ceiling_of_builders() const;
  // For one of the selections that profile_of was given. No other blame is kept.
  [[nodiscard]] BlameSums& blame(const BlameSelection& selection) const;
};

// `graph` is of the only recording, or null.
BuildProfile profile_of(const store::Recordings& recordings, const Query& query,
                        std::span<const BlameSelection> selections, const Graph* graph);

}  // namespace ktrace::analyze
