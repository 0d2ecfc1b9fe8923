// What a recording holds. A fact with the id of an earlier one replaces it. Facts with no id add up.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/clock.h"
#include "model/counters.h"
#include "model/file.h"
#include "model/syscalls.h"

namespace ktrace::inline model {

// Ids count up from 1 in order of starting; 0 is "none".
using Id = int64_t;

// One successful exec.
struct Program {
  Id id = 0;
  std::vector<std::string> argv;  // Masked, and cut if it is very long.
  uint64_t command_hash = 0;      // Of the whole of argv; salted if any of that was masked.

  bool operator==(const Program&) const = default;
};

// The CPU time that an image had used at some time after its start. A live recorder takes one each second.
struct CpuReading {
  std::chrono::milliseconds age{};
  std::chrono::microseconds cpu{};

  bool operator==(const CpuReading&) const = default;
};

// One program run by one process. Until its first exec, a child runs its parent's program.
struct Image {
  // In a thinned segment, one Image stands for all those of a recipe or of a package run.
  struct Sum {
    int64_t processes = 0, execs = 0, running = 0;
    Nanos alive{};  // The time during which one of them was.

    bool operator==(const Sum&) const = default;
  };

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
  bool oom_killed = false;
  std::optional<int> wait_status;
  Counters counters;
  std::vector<CallCount> calls;
  std::vector<CpuReading> cpu_readings;
  std::optional<Sum> sum;

  bool operator==(const Image&) const = default;
};

// The job of a sum whose recipes are gone.
inline constexpr Id kThinnedJob = -1;

// The names of two rows that are no target's.
inline constexpr std::string_view kShellRow = "(shell)";
inline constexpr std::string_view kNoRow = "(none)";

// Recordings store the numbers of these two enums, so none may change or be reused.
enum class JobKind : uint8_t {
  unnamed = 0,
  target = 1,      // Its name is the path of its output, as far as it has one.
  crate = 2,       // Other jobs refer to it as `NAME=FILE`, and may start before it has ended.
  step = 3,        // Its name is only a description.
  shell_call = 4,  // A $(shell) call.
  builder = 5,     // A builder's own work.
  make = 6,        // The same, of a make.
};

enum class NamedBy : uint8_t {
  nothing = 0,
  program = 1,   // The job is a builder's own work, or a command whose outputs have no one name.
  builder = 2,   // The builder itself gave the name.
  fragment = 3,  // The makefile fragment did.
  inference = 4,
  output = 5,  // No builder knows the command, so it has the name of what it wrote.
};

// One line of a recipe, one $(shell) call, one edge, unit or step, or one builder's own work.
struct Job {
  Id id = 0;
  std::string name = std::string(kNoRow);
  std::string dir{};
  JobKind kind = JobKind::unnamed;
  NamedBy named_by = NamedBy::nothing;
  std::string builder{};  // Which started it, such as "make".
  size_t slots = 0;  // Of a builder's own work: how many jobs it may run at once, or 0 if it did not say.
  // Of a command, its builder's own job. Of a builder's own work, the command that it runs under, or 0.
  // Of a loose job, it may also be another loose job, whose name this one shares.
  Id parent = 0;

  [[nodiscard]] bool is_named() const { return kind != JobKind::unnamed; }
  [[nodiscard]] bool is_builder() const { return kind == JobKind::builder || kind == JobKind::make; }
  // A command that has a name, though no builder gave it one.
  [[nodiscard]] bool is_loose() const {
    return named_by == NamedBy::output || (named_by == NamedBy::program && kind == JobKind::step);
  }

  // The value of the key `named_by`. Empty for null.
  [[nodiscard]] std::string_view named_by_key() const {
    constexpr auto kKeys =
        std::to_array<std::string_view>({"", "program", "", "fragment", "inferred", "output"});
    return named_by == NamedBy::builder ? std::string_view(builder) : kKeys.at(static_cast<size_t>(named_by));
  }

  bool operator==(const Job&) const = default;
};

struct Compile {
  Id id = 0;
  Id job = 0;
  std::string name, kind, output, compiler;

  bool operator==(const Compile&) const = default;
};

// One run of one package's build.
struct Package {
  Id id = 0;
  std::string name;
  std::string named_by;  // What its rule looked at, such as "cwd".
  Nanos start{};
  std::optional<int> wait_status{};
  bool partial = false;

  bool operator==(const Package&) const = default;
};

// Why a directory was searched.
inline constexpr std::string_view kFromInclude = "-I";
inline constexpr std::string_view kFromSystemInclude = "-isystem";
inline constexpr std::string_view kFromLibrary = "-L";
inline constexpr std::string_view kFromPath = "PATH";
inline constexpr std::string_view kFromLoader = "loader";
inline constexpr std::string_view kFromMake = "make";

// Some lookups of one job, package and tool, charged to one name. Those with the same key add up.
struct Blame {
  // Recordings store these by number.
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

    bool operator==(const Sums&) const = default;
  };

  Kind kind = Kind::dir;
  Id job = 0, package = 0;
  std::string tool, name, origin;
  Sums sums;
};

// The blame of one tool in one job and package, as it is recorded. Readers give one Blame for each place.
struct BlameSet {
  struct Place {
    Blame::Kind kind = Blame::Kind::dir;
    std::string name, origin;
    Blame::Sums sums;

    bool operator==(const Place&) const = default;
  };

  Id id = 0, job = 0, package = 0;
  std::string tool;
  std::vector<Place> places;
  bool closed = false;  // No later fact will replace it.

  bool operator==(const BlameSet&) const = default;
};

// Why a builder ran a recipe. Recordings store these numbers.
enum class Staleness : uint8_t {
  unknown = 0,
  missing = 1,  // Its target did not exist.
  always = 2,   // It runs in every build, as the recipe of a phony target does.
  changed = 3,  // Some inputs were newer than its target.
};

// The files of one run of a recipe, without those that it made and removed again. `job` is its first line.
// A writer is given files, and a reader gives their numbers.
template <typename FileRef>
struct FileUseOf {
  // Samples of one tool's faults in one mapping.
  struct Faults {
    std::string tool;
    FileRef mapping{};
    int64_t samples = 0;
    int64_t timed = 0;  // These are other samples, which tell only what a fault costs.
    Nanos timed_cpu{};

    bool operator==(const Faults&) const = default;
  };

  Id job = 0, package = 0;
  std::vector<FileRef> read{}, executed{}, written{};
  Staleness staleness = Staleness::unknown;
  bool guessed = false;  // The builder did not declare its inputs, and the evidence is weak.
  // The inputs that made it run. If it ran for another reason and wrote something, its few newest inputs.
  std::vector<FileRef> changed{};
  Nanos old_output{};     // For `changed`: when its target had last been modified, since 1970.
  bool compared = false;  // It read an old version of a file before it wrote that, as `cmp || mv` does.
  std::vector<Faults> faults{};

  bool operator==(const FileUseOf&) const = default;
};

using FileUse = FileUseOf<SharedFile>;
using StoredFileUse = FileUseOf<Id>;

// What a builder declared that a job must wait for, of the jobs that ran. A negative number stands for a
// group of jobs, such as those below a phony target. Each builder numbers its own groups.
struct Dependencies {
  Id builder = 0;
  Id job = 0;
  std::vector<Id> prerequisites{};

  bool operator==(const Dependencies&) const = default;
};

// A piece of the history of the memory that one job's processes held. Each level lasts until the next.
struct MemoryCurve {
  struct Point {
    std::chrono::milliseconds time{};  // Since the recording began.
    int64_t kibibytes = 0;

    bool operator==(const Point&) const = default;
  };

  Id job = 0, package = 0;
  std::vector<Point> points{};

  bool operator==(const MemoryCurve&) const = default;
};

using Fact =
    std::variant<Program, Image, Job, Compile, Package, BlameSet, FileUse, Dependencies, MemoryCurve>;
using FactSink = std::function<void(Fact&&)>;

}  // namespace ktrace::inline model
