// One running ninja, and the names of its edges.
//
// An edge is named after its first output. The manifest gives that for each command as soon as the edge
// starts, so also for an edge that fails. Where the manifest cannot be read, or gives one command to several
// edges, ninja's log decides: the log has each output beside a hash of the command, once the edge has
// succeeded. Until then a plain compiler command is named after its -o. The log's hash of an edge with a
// response file takes in that file's text: there, a word of the command and the times decide.
#pragma once

#include <deque>
#include <map>
#include <tuple>
#include <unordered_set>

#include "attribute/builders/builder.h"
#include "attribute/builders/ninja_log.h"
#include "attribute/builders/ninja_manifest.h"

namespace ktrace::attribute {

class Ninja : public Builder {
 public:
  explicit Ninja(const BuilderStart& start);

  std::shared_ptr<RecipeCommand> start_command(Id id, const std::string& cwd, const Forked& forked,
                                               Nanos time) override;
  void command_executed(RecipeCommand& command, const Executed& executed, const std::string& cwd) override;
  void command_ended(RecipeCommand& command, int wait_status, Nanos time) override;
  void resolve_names(bool last) override;

 private:
  struct Edge {
    std::shared_ptr<RecipeCommand> command;
    Nanos start{}, end{};  // Since ninja began.
    std::string text{};    // Of its command.
    bool succeeded = false;
  };

  void refresh_manifest();
  bool name_by_manifest(const Edge& edge);
  void name_the_rest();
  void name_from_whole_log();
  void read_log();
  // How much of this run the log holds by now: perhaps not even this edge, surely this edge, or all.
  enum class Written : uint8_t { perhaps, edge, all };
  bool name_by_hash(const Edge& edge, Written written);
  [[nodiscard]] std::vector<const NinjaLog::Entry*> entries_for(const Edge& edge) const;
  void name_untimed_twins();
  bool name_by_elimination(const Edge& edge);
  bool name_by_mention(const Edge& edge);
  void claim(const Edge& edge, const std::string& output, bool sure);
  void declare(RecipeCommand& command, const std::string& output);
  // Once all is written: each edge that succeeded has added its lines to those of earlier runs.
  [[nodiscard]] bool is_of_this_run(const NinjaLog::Entry& entry) const {
    return entry.edge > log_.edges() - successes_;
  }

  PieceReader read_;
  Nanos began_, now_{};
  std::string manifest_path_ = "build.ninja";
  NinjaManifest manifest_;
  std::optional<std::tuple<uint64_t, size_t, int64_t>> manifest_version_;  // The file's inode, size and time.
  int manifest_reads_ = 0;
  uint64_t log_file_ = 0;
  size_t log_bytes_ = 0;  // Read so far.
  NinjaLog log_;
  int64_t successes_ = 0;
  std::unordered_set<std::string> claimed_;  // Outputs that an edge is named after.
  std::map<Id, Edge> running_;               // An edge that the manifest has named has no text.
  std::deque<Edge> ended_;                   // The log may be about to get their lines.
  std::deque<Edge> unmatched_;               // These are matched once more when ninja ends.
};

}  // namespace ktrace::attribute
