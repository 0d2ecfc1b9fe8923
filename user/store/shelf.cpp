#include "store/shelf.h"

#include <algorithm>

namespace ktrace::store {

// An open segment takes about 300 KiB.
Shelf::Shelf() : most_open_(static_cast<size_t>(std::clamp(sysconf(_SC_OPEN_MAX) / 4, 4L, 256L))) {}

void Shelf::keep(std::shared_ptr<Segment> segment) {
  if (open_.size() == most_open_) open_.erase(open_.begin() + static_cast<ptrdiff_t>(most_open_ / 4));
  open_.push_back(std::move(segment));
}

Shelved::Shelved(std::shared_ptr<Segment> segment, std::shared_ptr<Shelf> shelf)
    : path_(segment->path()), run_(segment->run()), shelf_(std::move(shelf)), open_(segment) {
  if (run_.finished) {
    shelf_->keep(std::move(segment));
  } else {
    growing_ = std::move(segment);
  }
}

std::shared_ptr<Segment> Shelved::operator->() {
  if (auto segment = open_.lock()) return segment;
  auto segment = access(path_.c_str(), F_OK) == 0 ? std::make_shared<Segment>(path_) : nullptr;
  if (!segment || segment->run().id != run_.id || segment->run().segment != run_.segment)
    throw Error(path_ + " was removed or replaced while it was being read", "try again");
  open_ = segment;
  shelf_->keep(segment);
  return segment;
}

}  // namespace ktrace::store
