// Chooses which closed segment is to lose detail next, when a live recorder's folder is too large.
//
// Each tier has a share of the folder, and may use more while others use less. The oldest segment of the
// finest tier that is over its share goes down a tier, and from the last tier it is deleted. A segment that
// waits to be shipped is chosen only when no shipped one is left to thin.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/tiers.h"

namespace ktrace::record {

struct StoredSegment {
  std::string path;
  Tier tier = Tier::processes;
  int64_t bytes = 0;
  bool awaits_shipping = false;
};

class RetentionPolicy {
 public:
  explicit RetentionPolicy(int64_t max_bytes) : max_bytes_(max_bytes) {}

  void add(const StoredSegment& segment);
  // Counts the bytes of a segment that is not to be chosen.
  void add_untouchable(const StoredSegment& segment) { bytes_[segment.tier] += segment.bytes; }

  // Nothing if all fits, or if no segment that may be chosen would help. The segment no longer counts.
  std::optional<StoredSegment> take_next();

  [[nodiscard]] int64_t bytes() const;

 private:
  using Queue = std::map<std::string, StoredSegment>;  // By path, and so by age.

  [[nodiscard]] bool is_over_share(Tier tier) const;
  Queue* next_queue();

  int64_t max_bytes_;
  ByTier<int64_t> bytes_{};
  ByTier<Queue> shipped_{}, unshipped_{};
};

}  // namespace ktrace::record
