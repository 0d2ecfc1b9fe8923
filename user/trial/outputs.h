// Compares the files that builds wrote, by their content.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "analyze/graph/graph.h"

namespace ktrace::trial {

using Paths = std::set<std::string>;

// The files that the build wrote, but for its builders' own logs and caches.
Paths written_files(const analyze::Graph& graph);

// A hash of each file's content as it is now. A path that is neither a regular file nor a link is left out.
using Snapshot = std::map<std::string, uint64_t>;
Snapshot snapshot_of(const Paths& paths);

// What the plain command builds.
class PlainOutputs {
 public:
  // Of two runs in turn. The second has just ended.
  PlainOutputs(const Snapshot& first, const Snapshot& second);

  [[nodiscard]] size_t size() const { return plain_.size(); }
  // The outputs that differ between two plain runs, and so can tell nothing.
  [[nodiscard]] const Paths& unstable() const { return unstable_; }

  // The outputs that are not now as the plain command left them.
  [[nodiscard]] Paths changed() const;
  // Those of them that the plain command has so far always built alike, as they are now.
  [[nodiscard]] Snapshot newly_changed() const;
  void note_plain_run() { unstable_.merge(changed()); }

  // What a variant has written, below `dir`, that the plain command does not, and the other way round.
  [[nodiscard]] Paths unmatched(const Snapshot& written, const std::string& dir) const;

 private:
  Snapshot plain_;
  Paths paths_, always_written_, ever_written_, unstable_;
  bool names_vary_ = false;  // Each run writes some file under a new name.
};

}  // namespace ktrace::trial
