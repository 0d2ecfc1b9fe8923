// Charges each lookup to the directory that was being searched, and says what asked for that search.
//
// A path alone can be ambiguous: inc/sub/a.h is sub/a.h under -Iinc, or a.h under -Iinc/sub. So a
// compiler's opens are held until its search ends, and the header's name is the ending that puts the
// most of them in a directory that it was given.
#pragma once

#include <memory>

#include "attribute/ledger.h"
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
  enum class Role : uint8_t { other, make, compiler, linker };
  struct Repeat {
    std::string path;  // Only once it has been found often.
    Blame::Sums sums;
  };

  Role role = Role::other;
  bool other_root = false;
  std::shared_ptr<const SearchPaths> includes, libraries, loader;  // Any may be null.
  std::vector<LookedUp> search;
  std::string loader_dir;  // Where the loader last missed, which it then checks for.
  std::unordered_map<size_t, Repeat> repeats;

  [[nodiscard]] LookupState child() const {
    return {role, other_root, includes, libraries, loader, {}, {}, {}};
  }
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
};

}  // namespace ktrace::attribute
