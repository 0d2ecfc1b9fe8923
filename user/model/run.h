// What is true of a recording as a whole: where it was made, what it measured, and what it lost.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "model/losses.h"
#include "model/measures.h"
#include "model/tiers.h"
#include "model/warning.h"

namespace ktrace::inline model {

// What events cost on the recording's host, measured as it began. In nanoseconds; 0 if not measured.
struct Costs {
  double bare_call = 0;                    // A call that does nothing, before any probe was attached.
  double call_added = 0, fault_added = 0;  // By the probes.
  double fault_timing_added = 0;           // To each fault on top of that, while faults are being timed.
  // What to add to an enter-to-exit time: the entry into the kernel, which it misses, less the probes' part.
  double call_correction = 0, fault_correction = 0;
  double sample_added = 0, sample_period = 0;

  // The kernel returns with interrupts off, so its own ticks count the return to user mode as user time, and
  // so does ktrace. The return is taken to be half of a call that does nothing.
  [[nodiscard]] double return_to_user() const { return bare_call / 2; }

  bool operator==(const Costs&) const = default;
};

inline constexpr auto kCostFields = std::to_array<std::pair<std::string_view, double Costs::*>>({
    {"bare_call", &Costs::bare_call},
    {"call_added", &Costs::call_added},
    {"fault_added", &Costs::fault_added},
    {"fault_timing_added", &Costs::fault_timing_added},
    {"call_correction", &Costs::call_correction},
    {"fault_correction", &Costs::fault_correction},
    {"sample_added", &Costs::sample_added},
    {"sample_period", &Costs::sample_period},
});

// The first command that failed a build.
struct Failure {
  std::string recipe;  // Empty if it ran under none that has a name.
  std::string dir;     // The recipe's, or else the same as `cwd`.
  std::string cwd;
  std::vector<std::string> argv;
  int wait_status = 0;
  std::optional<bool> oom;  // The OOM killer ended it or a child of it. Not every source can tell.

  bool operator==(const Failure&) const = default;
};

// Describes one file. A live recording is a series of files, its segments.
struct Run {
  std::string id;       // Random, and shared by the series.
  int64_t segment = 0;  // From 1; 0 for a wrapped command.
  Nanos start{};        // Since 1970.
  Nanos offset{};       // The same moment, since the recording began.
  std::string host, kernel, cwd;
  std::vector<std::string> command;
  SourceKind source = SourceKind::bpf;
  Detail detail = Detail::process;
  Measures measured;
  int rules_version = 0;
  int cores = 0;                        // That the build could use.
  std::optional<int64_t> memory_bytes;  // That the build could use.
  Nanos wall{};
  std::optional<int64_t> peak_memory_bytes;
  Nanos peak_memory_time{};  // Since the recording began.
  std::optional<int64_t> oom_kills;
  std::optional<int> wait_status;
  std::optional<Failure> failure;
  Costs costs;
  std::optional<Nanos> overhead;  // What the probes added to the traced processes.
  bool finished = false;          // Only a clean end sets this.
  bool rotated = false;           // The file is finished, and its recorder went on to another segment.
  Tier tier = Tier::processes;
  bool thinned_unshipped = false;  // It lost its processes before --on-rotate had shipped it.
  Losses lost;
  Warnings warnings;

  [[nodiscard]] bool is_live() const { return segment > 0; }

  bool operator==(const Run&) const = default;
};

// Says why a recording lacks a measure. Format 1 is the only one with no queue time.
inline Warning lack_of(Measure measure, const Run& run) {
  return {Warning::Kind::not_measured,
          {static_cast<int64_t>(measure), run.measured.has(Measure::queue_time) ? 0 : 1},
          {std::string(name_of(run.source)), std::string(name_of(run.detail))}};
}

}  // namespace ktrace::inline model
