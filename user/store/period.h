// A stretch of time that a report covers, and the part of an image's work that lies in it.
#pragma once

#include "model/facts.h"

namespace ktrace::store {

// Times since 1970.
struct Period {
  Nanos since = Nanos::min(), until = Nanos::max();
  bool overlapping = false;  // An image that reaches into the period counts whole, and is not divided.
};

// Leaves of an image, which ends at `end`, the work that it did between two times. All three are on the
// image's own clock. CPU time follows the image's readings, and is taken to be even between them. Waits are
// taken to be even over its life, and all else to go with CPU time. The parts of adjoining periods add up
// exactly.
void keep_work_between(Image& image, Nanos end, Nanos from, Nanos to);

}  // namespace ktrace::store
