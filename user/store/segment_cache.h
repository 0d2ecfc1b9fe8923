// Lets a report span any number of files with a bounded number of them open.
#pragma once

#include <deque>

#include "store/reader.h"

namespace ktrace::store {

// Keeps the first segments open, since those are the next that a recorder deletes, and the latest few.
class SegmentCache {
 public:
  SegmentCache();
  void keep(std::shared_ptr<Reader> segment);

 private:
  size_t most_open_;
  std::deque<std::shared_ptr<Reader>> open_;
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
