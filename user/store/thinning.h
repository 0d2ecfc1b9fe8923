// Replaces a closed segment with its summary, or a summary with a coarser one.
//
// The summary is written under a hidden name, synced, and renamed, and only then is the old file removed. So
// a crash leaves the old file, the new one or both, and a report counts a segment once however many it has.
#pragma once

#include <string>

#include "model/tiers.h"

namespace ktrace::store {

struct Thinning {
  std::string path;
  Tier to = Tier::recipes;
  std::string temporary;       // In the same folder. It is overwritten.
  std::string next_segment{};  // The whole segment that follows, if there is one and it is closed.
  bool unshipped = false;
};

// Gives the summary's path. It has the old file's mode. If this throws, the old file is as it was.
std::string thin(const Thinning& step);

}  // namespace ktrace::store
