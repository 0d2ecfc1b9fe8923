#include "record/retention.h"

#include <numeric>

namespace ktrace::record {
namespace {

// docs/benchmarks.md says how long each lasts on a large host.
constexpr ByTier<int64_t> kPercentOfFolder = {{4, 63, 33}};

}  // namespace

void RetentionPolicy::add(const StoredSegment& segment) {
  // A step that a crash cut short has left its summary, which doing the step again replaces.
  for (ByTier<Queue>* queues : {&shipped_, &unshipped_}) {
    if (const auto old = (*queues)[segment.tier].extract(segment.path))
      bytes_[segment.tier] -= old.mapped().bytes;
  }
  (segment.awaits_shipping ? unshipped_ : shipped_)[segment.tier][segment.path] = segment;
  bytes_[segment.tier] += segment.bytes;
}

int64_t RetentionPolicy::bytes() const { return std::reduce(bytes_.begin(), bytes_.end()); }

bool RetentionPolicy::is_over_share(Tier tier) const {
  return bytes_[tier] > max_bytes_ / 100 * kPercentOfFolder[tier];
}

RetentionPolicy::Queue* RetentionPolicy::next_queue() {
  for (const Tier tier : kTiers) {
    if (is_over_share(tier) && !shipped_[tier].empty()) return &shipped_[tier];
  }
  for (const Tier tier : {Tier::processes, Tier::recipes}) {
    if (!shipped_[tier].empty()) return &shipped_[tier];
  }
  for (const Tier tier : kTiers) {
    if (is_over_share(tier) && !unshipped_[tier].empty()) return &unshipped_[tier];
  }
  return nullptr;
}

std::optional<StoredSegment> RetentionPolicy::take_next() {
  Queue* queue = bytes() > max_bytes_ ? next_queue() : nullptr;
  if (queue == nullptr) return std::nullopt;
  StoredSegment oldest = std::move(queue->extract(queue->begin()).mapped());
  bytes_[oldest.tier] -= oldest.bytes;
  return oldest;
}

}  // namespace ktrace::record
