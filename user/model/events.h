// What a Source reports, in the order in which it happened.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/clock.h"
#include "model/counters.h"
#include "model/estimates.h"
#include "model/file.h"
#include "model/syscalls.h"

namespace ktrace::inline model {

// Names a process for the whole of a recording. Pids do not, since they are reused.
using ProcessKey = uint64_t;
inline constexpr ProcessKey kFirstProcess = 1;

// What make itself said of a child that it started.
struct MakeJob {
  bool shell_function = false;
  std::string target;
};

struct Forked {
  ProcessKey parent = 0;  // 0 if it is not watched.
  std::optional<MakeJob> job;
  bool earlier = false;  // It was found running. The Executed that follows says what.
};

struct ThreadStarted {};

// A source that came too late to read the program leaves `argv` empty, and perhaps all else.
struct Executed {
  std::string path;       // As given to exec.
  std::string file_name;  // The base name of the file that runs; for a script, of its interpreter.
  std::vector<std::string> argv;
  std::vector<std::string> variables;  // NAME=value, as pick_variables chooses them.
  bool argv_cut = false;
  bool script = false;
  bool stdout_captured = false;  // Its output is a pipe, and not its parent's output.
  bool other_root = false;       // Its paths do not mean what they mean to ktrace.
  std::string cgroup{};          // Only if asked for.
  // As in File::inode, or 0: that of its input if it is a pipe, and of its output if a pipe or a regular
  // file.
  uint64_t stdin_pipe = 0, stdout_inode = 0;
};

// The place of the program's own name in `argv`, or the size of `argv` if it is not there. The kernel puts a
// script's interpreter, and perhaps one option, before the script's path.
inline size_t place_of_name(const Executed& executed) {
  return executed.script
             ? static_cast<size_t>(std::ranges::find(executed.argv, executed.path) - executed.argv.begin())
             : 0;
}

// Empty if it was not set.
inline std::string_view variable_of(const Executed& executed, std::string_view name) {
  for (const std::string_view entry : executed.variables) {
    if (entry.starts_with(name) && entry.substr(name.size()).starts_with('='))
      return entry.substr(name.size() + 1);
  }
  return {};
}

struct ChangedDirectory {
  std::string cwd;  // Empty if it could not be read.
};

enum class Outcome : uint8_t { miss, hit, other_error };

// A path that a recipe wrote, where that may name the recipe; or one that a builder checked with stat.
struct FileTouched {
  bool written = false;
  std::string path;
  Outcome outcome = Outcome::other_error;  // Of a check. Only a hit has the next two.
  Nanos modified{};
  int64_t size_bytes = 0;
};

// Regular files that a program opened or executed, and samples of the mappings in which it faulted.
struct FilesUsed {
  enum class How : uint8_t { read, executed, written, faulted, timed_faults };

  struct Use {
    SharedFile file;
    How how = How::read;
    int64_t times = 1;
    Nanos cpu{};  // Of timed faults.
  };

  std::vector<Use> uses;
};

// A call other than open has changed a folder. A rename is `moved_away` and then `created`.
struct NameChanged {
  enum class Change : uint8_t { created, made_directory, moved_away, removed };

  Change change = Change::created;
  std::string path;                 // As the program spelt it.
  std::optional<std::string> base;  // Where it starts, if not in the working directory. Empty if unknown.
};

// A part of make's graph, sent as a recipe starts: its target, and then a tree of prerequisites in preorder.
// A long tree goes on in the next event. What lies below a prerequisite is sent only the first time.
struct PrerequisitesRead {
  struct Entry {
    int depth = 0;  // 0 for the target.
    bool marked =
        false;  // A prerequisite is newer than the target, or phony. The target has double-colon rules.
    std::string name;
  };

  std::vector<Entry> entries;
};

// What a process holds now. Pages of files are left out: the kernel can drop them, and all readers share
// them.
struct MemoryHeld {
  int64_t own_bytes = 0;
  int64_t inherited_bytes = 0;  // Still shared with the process that forked it.
  int64_t shared_bytes = 0;     // Shared memory, and mapped files of a tmpfs.
  int64_t left_bytes = 0;  // What it has replaced or freed since it last forked. The child still has that.
};

// One write in which a builder tells of its progress. bpf/messages.h has the same rules and limits.
//
// From a make, it is an error message: a write to anything but standard output, whose first line has
// kMakeErrorMark within kMakeErrorMarkWindow bytes. A longer one is cut to kLongestMakeError. Under `make -O`
// a message goes to a temporary file, which make later copies out. If the copy begins with such a line, it
// is sent too, so a message can come twice, or be that of a recipe or a sub-make.
//
// From any other program, it is a line of an autoconf script's log.
struct Logged {
  std::string text;
};
inline constexpr std::string_view kMakeErrorMark = ": *** ";
inline constexpr size_t kMakeErrorMarkWindow = 512, kLongestMakeError = 4096;
inline constexpr std::string_view kLogLineStart = "configure:";
inline constexpr size_t kLongestLogLine = 512;

struct LookedUp {
  std::string path;                 // As the program spelt it.
  std::optional<std::string> base;  // Where it starts, if not in the working directory. Empty if unknown.
  Family family = Family::none;
  Outcome outcome = Outcome::miss;
  int stands_for = 1;  // More for a sampled hit; 0 for a lookup that is reported only because it slept.
  Nanos cpu{}, slept{};
};

// A lookup that many processes may make. It is a file that was found, or the last step of a search: a run of
// lookups for one name, in one directory after another.
struct LookupStep {
  std::shared_ptr<const LookupStep> previous;  // In the search. Only a search's last step can be a hit.
  std::string path;                            // As the program spelt it, or with kAnyName for its last part.
  Family family = Family::none;
  Outcome outcome = Outcome::miss;
  int misses = 0;            // In the search so far, with this step.
  uint64_t fingerprint = 0;  // A hash of the search so far, by which later layers cache.

  // Call once the other members are set.
  void update_fingerprint() {
    constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
    const uint64_t before = previous ? previous->fingerprint : 0;
    const uint64_t kind = static_cast<uint64_t>(family) << 8U | static_cast<uint64_t>(outcome);
    fingerprint = (std::rotl(before, 23) + kind) * kOddMultiplier + std::hash<std::string>()(path);
  }
};
inline constexpr std::string_view kAnyName = "*";

// Lookups of one thread, which the source has added up. A source gives each lookup in this form or as a
// LookedUp. An open that succeeds is in both lists.
struct LookupsSummed {
  struct Sum {
    std::shared_ptr<const LookupStep> step;
    // With 0, `cpu` is more time for the search's last step alone. A hit that is no open is estimated.
    int64_t times = 0;
    Nanos cpu{};  // For a search, of its misses only.
  };

  std::optional<std::string> base;  // As in LookedUp.
  std::vector<Sum> searches, files;
};

// What one thread did since it last said.
struct UsageDelta {
  Counters counters;
  std::vector<CallCount> calls;
  std::optional<WindowCalls> windows{};  // Set if `counters` and `calls` lack some of its calls.
};

struct ThreadExited {
  int wait_status = 0;
  std::string name{};         // Of its program, if the source may have missed that.
  std::optional<bool> oom{};  // Whether the OOM killer ended it, if the source can tell.
};

// Follows ThreadExited once the thread can use nothing more.
struct ThreadGone {
  bool with_all_others = false;  // The process has gone, and word of that was lost.
};

struct Event {
  ProcessKey process = 0;
  int pid = 0;
  Nanos time{};
  std::variant<Forked, ThreadStarted, Executed, ChangedDirectory, FileTouched, Logged, LookedUp, UsageDelta,
               ThreadExited, ThreadGone, LookupsSummed, FilesUsed, NameChanged, PrerequisitesRead, MemoryHeld>
      what;
};

using EventSink = std::function<void(Event&&)>;

}  // namespace ktrace::inline model
