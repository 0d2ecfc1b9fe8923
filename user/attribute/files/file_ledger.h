// Gathers the files of each running recipe, and passes them on as a FileUse once it has ended.
//
// All the lines of a recipe share one set, so that a file which one line writes and the next renames is known
// by its final name. A builder's own work, and each command under no builder, have sets too.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "attribute/build_files.h"
#include "attribute/builders/builder.h"
#include "attribute/files/recipe_files.h"
#include "attribute/ledger.h"
#include "track/tracker.h"

namespace ktrace::attribute {

// What the ledger keeps for one live process.
struct FileState {
  bool other_root = false;
  std::string moved;  // The old name, between the two halves of a rename.
  // Faults from before its first exec, which belong to the program that it becomes.
  std::vector<FilesUsed::Use> early_faults;
};

// The process that an event is of.
struct FileUser {
  const track::Process& process;
  std::shared_ptr<RecipeCommand> command;  // Null unless its work is that command's.
  FileState& state;
  Nanos time;
  Id outer_job = 0;  // Of a command under no builder, that of the command which started it.
};

class FileLedger {
 public:
  FileLedger(const BuildFiles& host, FactSink sink) : host_(host), sink_(std::move(sink)) {}

  void used(const FileUser& user, const FilesUsed& used);
  void name_changed(const FileUser& user, const NameChanged& changed);
  // Call at a process's first exec, and at its end. A recipe gets a set by this even if it only runs a
  // builder.
  void settle(const FileUser& user);

  // These four are for jobs under no builder, which are named from their sets.
  struct Outputs {
    std::vector<std::string> paths{};
    Nanos since = Nanos::max();  // What it wrote before this has been passed on.
  };
  [[nodiscard]] Outputs outputs(Id job, Id package) const;
  void add_output(Id job, Id package, const SharedFile& file, Nanos time);
  // The job opened that file only for another to write.
  void forget(Id job, Id package, const std::string& path);
  // `from` has left no file.
  void merge(Id from, Id into, Id package);

  // Passes on the sets of the recipes that have ended. With `last`, all have.
  void publish(const LiveJobs& live, Nanos now, bool last);
  // Repeats the jobs that the open sets refer to.
  void repeat_jobs() const;

 private:
  struct OpenSet {
    Id first_job = 0, last_job = 0, package = 0;
    std::shared_ptr<RecipeCommand> first_line{}, last_line{};
    Nanos opened{}, last_used{};
    bool other_root = false;
    RecipeFiles files{};
  };
  using Key = std::tuple<Id, Id, uint64_t>;  // The package, and a job, or a make and the hash of a target.

  OpenSet& set_of(const FileUser& user);
  OpenSet& set_of(Id job, Id package, Nanos time);
  void add(OpenSet& set, const FilesUsed::Use& use, const std::string& tool);
  void close(OpenSet& set);
  std::string resolved(const std::string& path, bool other_root);

  const BuildFiles& host_;
  FactSink sink_;
  std::map<Key, OpenSet> sets_;
  size_t entries_ = 0;  // Added since the sets were last counted, with that count.
  std::unordered_map<std::string, std::string> real_directories_;  // Forgotten at each `publish`.
};

}  // namespace ktrace::attribute
