// Lets a report span any number of files with a bounded number of them open.
#pragma once

#include <deque>
#include <vector>

#include "store/reader.h"

namespace ktrace::store {

// Keeps open the first segments of each tier, since those are the next that a recorder thins or deletes, and
// the ones that were opened last.
class SegmentCache {
 public:
  // `sums` is as for open_reader.
  explicit SegmentCache(Tier sums);

  void keep(std::shared_ptr<Reader> segment);
  [[nodiscard]] Tier sums() const { return sums_; }

 private:
  Tier sums_;
  size_t most_open_;
  ByTier<std::vector<std::shared_ptr<Reader>>> first_{};
  std::deque<std::shared_ptr<Reader>> latest_;
};

// A segment that is opened again when it is needed.
class SegmentHandle {
 public:
  SegmentHandle(std::shared_ptr<Reader> segment, std::shared_ptr<SegmentCache> cache);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const Run& run() const { return run_; }

  // The reader stays open until the end of the expression. Throws if the file has gone or changed.
  std::shared_ptr<Reader> operator->();

 private:
  std::string path_;
  Run run_;
  std::shared_ptr<SegmentCache> cache_;
  std::weak_ptr<Reader> open_;
  // An unfinished file is never closed, so that it reads as it was at one moment.
  std::shared_ptr<Reader> growing_;
};

}  // namespace ktrace::store
