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
#include "model/syscalls.h"

namespace ktrace {

// Ids count up from 1 in order of starting; 0 is "none".
using Id = int64_t;

// One successful exec.
struct Program {
  Id id = 0;
  std::string name;
  std::string path;
  std::vector<std::string> argv;  // Masked, and cut if it is very long.
  uint64_t command_hash = 0;      // Of the whole of argv, before masking or cutting.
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
  int pid = 0;
  std::optional<int> ppid;
  std::string tool;
  std::string cwd;
  Nanos start{};  // Since the recording began.
  std::optional<Nanos> end;
  bool forked = false;  // It is its process's first image.
  bool execed = false;
  std::optional<int> wait_status;
  Counters counters;
  std::vector<CallCount> calls;
};

inline constexpr std::string_view kMakeRow = "(make)";
inline constexpr std::string_view kShellRow = "(shell)";
inline constexpr std::string_view kNoRow = "(none)";

// One line of a recipe, one $(shell) call, or one make's own work.
struct Job {
  Id id = 0;
  std::string name;
  std::string dir;
  std::string named_by;  // Empty if it has no name.
};

struct Compile {
  Id id = 0;
  Id job = 0;
  std::string name, kind, output, compiler;
};

// What is true of the whole recording.
struct Run {
  std::string host, boot_id, kernel, start, source, detail, cwd;
  std::vector<std::string> command;
  int rules_version = 0;
  Nanos wall{};
  std::optional<int> wait_status;
  bool finished = false;  // Only a clean end sets this.
  std::map<std::string, int64_t> lost;
  std::vector<std::string> warnings;
};

using Fact = std::variant<Program, Image, Job, Compile>;
using FactSink = std::function<void(Fact&&)>;

}  // namespace ktrace
