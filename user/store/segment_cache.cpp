#include "store/segment_cache.h"

#include <algorithm>

namespace ktrace::store {

// An open segment takes about 300 KiB.
SegmentCache::SegmentCache()
    : most_open_(static_cast<size_t>(std::clamp(sysconf(_SC_OPEN_MAX) / 4, 4L, 256L))) {}

void SegmentCache::keep(std::shared_ptr<Reader> segment) {
  if (open_.size() == most_open_) open_.erase(open_.begin() + static_cast<ptrdiff_t>(most_open_ / 4));
  open_.push_back(std::move(segment));
}

SegmentHandle::SegmentHandle(std::shared_ptr<Reader> segment, std::shared_ptr<SegmentCache> cache)
    : path_(segment->path()), run_(segment->run()), cache_(std::move(cache)), open_(segment) {
  if (run_.finished) {
    cache_->keep(std::move(segment));
  } else {
    growing_ = std::move(segment);
  }
}

std::shared_ptr<Reader> SegmentHandle::operator->() {
  if (auto segment = open_.lock()) return segment;
  std::shared_ptr<Reader> segment = access(path_.c_str(), F_OK) == 0 ? open_reader(path_) : nullptr;
  if (!segment || segment->run().id != run_.id || segment->run().segment != run_.segment)
    throw Error(path_ + " was removed or replaced while it was being read", "try again");
  open_ = segment;
  cache_->keep(segment);
  return segment;
}

}  // namespace ktrace::store
