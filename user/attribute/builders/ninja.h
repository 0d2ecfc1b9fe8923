// One running ninja, and the names of its edges.
//
// An edge is named after its first output, which ninja's log gives beside a hash of the command. The log has
// it only once it has succeeded, so until then a plain compiler command is named after its -o. The hash of an
// edge with a response file takes in that file's text: there, a word of the command and the times decide.
#pragma once

#include <deque>
#include <map>
#include <unordered_set>

#include "attribute/builders/builder.h"
#include "attribute/builders/ninja_log.h"

namespace ktrace {

struct FilePiece {
  std::string bytes;
  uint64_t file = 0;  // Its inode.
  size_t size = 0;    // Of the whole.
};

// Gives at most `limit` bytes of a file that the ninja can see.
using PieceReader =
    std::function<std::optional<FilePiece>(const std::string& path, size_t from, size_t limit)>;

class Ninja : public Builder {
 public:
  Ninja(Id own_job, const std::string& cwd, const Executed& executed, Nanos time, PieceReader read,
        FactSink sink);

  std::shared_ptr<Line> start_line(Id id, const std::string& cwd, const Forked& forked, Nanos time) override;
  void line_executed(Line& line, const Executed& executed, const std::string& cwd) override;
  void line_ended(Line& line, int wait_status, Nanos time) override;
  void catch_up(bool last) override;

 private:
  struct Edge {
    std::shared_ptr<Line> line;
    Nanos start{}, end{};  // Since ninja began.
    std::string command{};
    bool succeeded = false;
  };

  void read_log();
  // How much of this run the log holds by now: perhaps not even this edge, surely this edge, or all.
  enum class Written : uint8_t { perhaps, edge, all };
  bool name_by_hash(const Edge& edge, Written written);
  void name_by_mention(const Edge& edge);
  void claim(const Edge& edge, const NinjaLog::Entry& entry, bool sure);
  // Once all is written: each edge that succeeded has added its lines to those of earlier runs.
  [[nodiscard]] bool is_of_this_run(const NinjaLog::Entry& entry) const {
    return entry.edge > log_.edges() - successes_;
  }

  PieceReader read_;
  Nanos began_, now_{};
  std::string manifest_ = "build.ninja";
  std::optional<std::string> log_dir_;
  uint64_t log_file_ = 0;
  size_t log_bytes_ = 0;  // Read so far.
  NinjaLog log_;
  int64_t successes_ = 0;
  std::unordered_set<std::string> claimed_;  // Outputs that an edge is named after.
  std::map<Id, Edge> running_;
  std::deque<Edge> ended_;      // Their lines may be about to appear in the log.
  std::deque<Edge> unmatched_;  // They get one more try, at the end.
};

}  // namespace ktrace
