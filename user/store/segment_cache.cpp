#include "store/segment_cache.h"

#include <algorithm>

namespace ktrace::store {

// An open segment takes about 300 KiB.
SegmentCache::SegmentCache(Tier sums)
    : sums_(sums), most_open_(static_cast<size_t>(std::clamp(sysconf(_SC_OPEN_MAX) / 4, 4L, 256L))) {}

void SegmentCache::keep(std::shared_ptr<Reader> segment) {
  const size_t most_first = most_open_ / 8;
  if (auto& first = first_[segment->run().tier]; first.size() < most_first) {
    first.push_back(std::move(segment));
    return;
  }
  if (latest_.size() == most_open_ - kTiers.size() * most_first) latest_.pop_front();
  latest_.push_back(std::move(segment));
}

SegmentHandle::SegmentHandle(std::shared_ptr<Reader> segment, std::shared_ptr<SegmentCache> cache)
    : path_(segment->path()), run_(segment->run()), cache_(std::move(cache)), open_(segment) {
  if (run_.finished || run_.tier != Tier::processes) {
    cache_->keep(std::move(segment));
  } else {
    growing_ = std::move(segment);
  }
}

std::shared_ptr<Reader> SegmentHandle::operator->() {
  if (auto segment = open_.lock()) return segment;
  std::shared_ptr<Reader> segment =
      access(path_.c_str(), F_OK) == 0 ? open_reader(path_, cache_->sums()) : nullptr;
  if (!segment || segment->run().id != run_.id || segment->run().segment != run_.segment)
    throw Error(path_ + " was removed or replaced while it was being read", "try again",
                ErrorKind::vanished_recording, path_);
  open_ = segment;
  cache_->keep(segment);
  return segment;
}

}  // namespace ktrace::store
