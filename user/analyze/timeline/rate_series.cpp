#include "analyze/timeline/rate_series.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

constexpr int64_t kSteps = 2000;
constexpr Nanos kShortestStep = 1ms;

}  // namespace

RateSeries::RateSeries(Nanos wall)
    : step_(std::max(wall / kSteps + 1ns, kShortestStep)),
      changes_(static_cast<size_t>(std::max<int64_t>((wall - 1ns) / step_, 0) + 1)) {}

// Changes the rate from `place` on, which is counted in steps.
void RateSeries::change_rate(double place, double by) {
  const auto index = static_cast<size_t>(place);
  const double missed = place - std::floor(place);
  if (index < changes_.size()) changes_[index] += by * (1 - missed);
  if (index + 1 < changes_.size()) changes_[index + 1] += by * missed;
}

void RateSeries::add(Nanos start, Nanos end, Nanos amount) {
  const auto steps = [&](Nanos time) { return to_seconds(time) / to_seconds(step_); };
  constexpr double kInstant = 1e-3;
  const double from = std::clamp(steps(start), 0.0, static_cast<double>(changes_.size()) - kInstant);
  const double to = std::clamp(steps(end), from + kInstant / 2, static_cast<double>(changes_.size()));
  change_rate(from, steps(amount) / (to - from));
  change_rate(to, -steps(amount) / (to - from));
}

std::vector<double> RateSeries::values() const {
  std::vector<double> values(changes_.size());
  std::partial_sum(changes_.begin(), changes_.end(), values.begin());
  for (double& value : values) value = std::max(value, 0.0);
  return values;
}

}  // namespace ktrace::analyze
