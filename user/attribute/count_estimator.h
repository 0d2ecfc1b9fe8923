// Scales up the calls that --detail light saw in its windows, and keeps what their errors are made from.
//
// A call falls in a window with a chance of 1 in kWindowWeight, so it stands for that many. Calls come in
// bursts, so the unit of sampling is the window and not the call: the variance of a package's count is at
// most the sum, over its windows, of the square of what each added. Each process is given its part of that
// square, so that variances add up like any counter. For a part of a package, their sum is too large and
// never too small.
//
// count_error, in model/metrics.cpp, turns the counters into an error.
#pragma once

#include <array>
#include <unordered_map>

#include "model/estimates.h"
#include "model/events.h"
#include "model/facts.h"

namespace ktrace::attribute {

class CountEstimator {
 public:
  // Call when the image has been given the rest of `used`. `now` is since the recording began.
  // `wanted_exact` says that the image's package is one of --count-package.
  void add(Image& image, const UsageDelta& used, Nanos now, bool wanted_exact);

 private:
  void add_window(Image& image, const WindowCalls& seen);

  uint64_t window_ = 0;
  // By package, what has fallen in that window so far.
  std::unordered_map<Id, std::array<int64_t, kEstimatedCounts.size()>> window_sums_;
};

}  // namespace ktrace::attribute
