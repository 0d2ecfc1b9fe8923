// A rate over a recording's wall time, as its average in each of some equal steps.
#pragma once

#include <vector>

#include "base/clock.h"

namespace ktrace::analyze {

class RateSeries {
 public:
  explicit RateSeries(Nanos wall);

  // Spreads `amount` evenly from `start` to `end`.
  void add(Nanos start, Nanos end, Nanos amount);
  // The amount in each step, as a share of the step's length.
  [[nodiscard]] std::vector<double> values() const;
  [[nodiscard]] Nanos step() const { return step_; }

 private:
  void change_rate(double place, double by);

  Nanos step_;
  std::vector<double> changes_;
};

}  // namespace ktrace::analyze
