// Charges each lookup to the directory that was being searched, and notes repeats and sleeps.
#pragma once

#include <memory>

#include "attribute/ledger.h"
#include "attribute/repeats.h"
#include "attribute/search_cache.h"
#include "track/tracker.h"

namespace ktrace::attribute {

inline constexpr auto kSearchVariables = std::to_array<std::string_view>(
    {"PATH", "LD_LIBRARY_PATH", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"});

// The mount point that holds a path, and the type of its filesystem.
using MountFinder = std::function<std::pair<std::string, std::string>(const std::string& path)>;

struct BlameOptions {
  bool enabled = false;
  bool all_paths = false;
  MountFinder find_mount;
};

// The search paths and recent lookups of one program in one process.
struct LookupState {
  SearchSettings settings;
  bool other_root = false;
  SearchFollower follower;
  Repeats repeats;

  [[nodiscard]] LookupState child() const { return {settings, other_root, {}, {}}; }
};

class Blamer {
 public:
  Blamer(BlameOptions options, FactSink sink) : options_(std::move(options)), ledger_(std::move(sink)) {}

  [[nodiscard]] bool enabled() const { return options_.enabled; }

  // `arguments` are the program's own, with any @file's. `driver` is true of a compiler driver.
  void executed(LookupState& state, const track::Process& process, const Executed& executed,
                std::span<const std::string> arguments, bool driver);
  // Call after `executed`, with the path that was given to exec.
  void found_program(const LookupState& state, const track::Process& process, const std::string& path);
  void looked_up(LookupState& state, const track::Process& process, const LookedUp& lookup);
  void looked_up(LookupState& state, const track::Process& process, const LookupsSummed& summed);

  // Call before the process moves, execs or ends.
  void end_search(LookupState& state, const track::Process& process);
  // Call before the process execs or ends.
  void end_program(LookupState& state, const track::Process& process);

  Ledger& ledger() { return ledger_; }

 private:
  void charge(const track::Process& process, const LookedUp& lookup, SearchPaths::Entry entry);
  void note_sleep(const LookupState& state, const track::Process& process, const LookedUp& lookup);

  BlameOptions options_;
  Ledger ledger_;
  SearchCache searches_;
};

}  // namespace ktrace::attribute
