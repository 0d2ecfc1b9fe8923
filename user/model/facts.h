// What a recording holds. A fact with the id of an earlier one replaces it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/clock.h"
#include "model/counters.h"
#include "model/losses.h"
#include "model/syscalls.h"

namespace ktrace::inline model {

// Ids count up from 1 in order of starting; 0 is "none".
using Id = int64_t;

// One successful exec.
struct Program {
  Id id = 0;
  std::string name;
  std::string path;
  std::vector<std::string> argv;  // Masked, and cut if it is very long.
  uint64_t command_hash = 0;      // Of the whole of argv; salted if any of that was masked.
  bool argv_cut = false;
  bool script = false;
};

// One program run by one process. Until its first exec, a child runs its parent's program.
struct Image {
  Id id = 0;
  Id parent = 0;  // The image that forked this one, or that it replaced.
  Id program = 0;
  Id job = 0;
  Id compile = 0;
  Id package = 0;
  int pid = 0;
  std::optional<int> ppid;
  std::string tool;
  std::string cwd;
  Nanos start{};  // Since the recording began.
  std::optional<Nanos> end;
  bool forked = false;  // It is its process's first image.
  bool execed = false;
  bool partial = false;    // It began before it was watched.
  bool continued = false;  // It began in an earlier segment, and this holds only what it has done since.
  bool replaces = false;   // An earlier fact of this segment has its id. This is not stored.
  std::optional<int> wait_status;
  Counters counters;
  std::vector<CallCount> calls;
};

inline constexpr std::string_view kMakeRow = "(make)";
inline constexpr std::string_view kConfigureRow = "(configure)";
inline constexpr std::string_view kShellRow = "(shell)";
inline constexpr std::string_view kNoRow = "(none)";

// Two ways in which a job gets its name. The others are a builder's own word, and make's fragment.
inline constexpr std::string_view kByProgram = "program";  // It is the builder's own work.
inline constexpr std::string_view kInferred = "inferred";

// One line of a recipe, one $(shell) call, one edge, unit or step, or one builder's own work.
struct Job {
  Id id = 0;
  std::string name;
  std::string dir;
  std::string named_by;  // Empty if it has no name.
  size_t slots = 0;      // Of a builder's own work: how many jobs it may run at once, or 0 if it did not say.
};

inline Job no_job() { return {0, std::string(kNoRow), "", ""}; }

struct Compile {
  Id id = 0;
  Id job = 0;
  std::string name, kind, output, compiler;
};

// One run of one package's build.
struct Package {
  Id id = 0;
  std::string name;
  std::string named_by;  // What its rule looked at, such as "cwd".
  Nanos start{};
  std::optional<int> wait_status{};
  bool partial = false;
};

// Why a directory was searched.
inline constexpr std::string_view kFromInclude = "-I";
inline constexpr std::string_view kFromSystemInclude = "-isystem";
inline constexpr std::string_view kFromLibrary = "-L";
inline constexpr std::string_view kFromPath = "PATH";
inline constexpr std::string_view kFromLoader = "loader";
inline constexpr std::string_view kFromMake = "make";

// Some lookups of one job, package and tool, charged to one name. Facts with the same key add up.
struct Blame {
  enum class Kind : uint8_t {
    dir,     // The search directory. Its hits are only opens and execs, unless all paths were recorded.
    path,    // The file; only if all paths were recorded.
    repeat,  // A file that one process found again and again. Estimated, unless all paths were recorded.
    mount,   // Where lookups slept. `origin` is the type of the filesystem.
  };
  struct Sums {
    int64_t misses = 0, hits = 0, sleeps = 0;
    Nanos miss_cpu{}, hit_cpu{}, slept{};

    Sums& operator+=(const Sums& more) {
      misses += more.misses;
      hits += more.hits;
      sleeps += more.sleeps;
      miss_cpu += more.miss_cpu;
      hit_cpu += more.hit_cpu;
      slept += more.slept;
      return *this;
    }
  };

  Kind kind = Kind::dir;
  Id job = 0, package = 0;
  std::string tool, name, origin;
  Sums sums;
};

// What events cost on the recording's host, measured as it began. In nanoseconds; 0 if not measured.
struct Costs {
  double bare_call = 0;                    // A call that does nothing, before any probe was attached.
  double call_added = 0, fault_added = 0;  // By the probes.
  double fault_timing_added = 0;           // To each fault on top of that, while faults are being timed.
  // What to add to a bracket: the way into the kernel, which it misses, less the probes' part in it.
  double call_correction = 0, fault_correction = 0;
  double sample_added = 0, sample_period = 0;

  // The kernel returns with interrupts off, so its own ticks count the way out as user time, and so do
  // we. It is taken to be half of a call that does nothing.
  [[nodiscard]] double return_to_user() const { return bare_call / 2; }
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

// The one warning that holds for a segment, and not for those after it.
inline constexpr std::string_view kStolenTime =
    "the hypervisor stole over 5% as much time as this host was busy; seconds by cause include that, and may "
    "be too high, but cpu_s and counts do not";

// The first command that failed a build.
struct Failure {
  std::string recipe;  // Empty if it ran under none that has a name.
  std::string dir;     // The recipe's, or else the same as `cwd`.
  std::string cwd;
  std::vector<std::string> argv;
  int wait_status = 0;
  std::optional<bool> oom;  // Not known if SIGKILL ended it or a child of it.
};

// What is true of the whole of one file. A live recording is a series of them, its segments.
struct Run {
  std::string id;       // Random, and shared by the series.
  int64_t segment = 0;  // From 1; 0 for a wrapped command.
  Nanos start{};        // Since 1970.
  Nanos offset{};       // The same moment, since the recording began.
  std::string host, boot_id, kernel, source, detail, cwd;
  std::vector<std::string> command;
  int rules_version = 0;
  int cores = 0;  // That the build could use.
  Nanos wall{};
  std::optional<int> wait_status;
  std::optional<Failure> failure;
  bool all_paths = false;
  Costs costs;
  std::optional<Nanos> overhead;  // What the probes added to the traced processes.
  bool finished = false;          // Only a clean end sets this.
  bool rotated = false;           // It is finished, and its recorder went on to another segment.
  Losses lost;
  std::vector<std::string> warnings;
  int64_t format = 0;  // The version of the file that it was read from.

  [[nodiscard]] bool is_live() const { return segment > 0; }
  // Calls and lookups have their seconds.
  [[nodiscard]] bool timed() const { return source == "bpf" && detail == "full"; }
  [[nodiscard]] bool has_seconds_by_cause() const { return timed() || costs.sample_period > 0; }
};

using Fact = std::variant<Program, Image, Job, Compile, Package, Blame>;
using FactSink = std::function<void(Fact&&)>;

}  // namespace ktrace::inline model
