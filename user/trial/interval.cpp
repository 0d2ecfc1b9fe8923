#include "trial/interval.h"

#include <array>
#include <cmath>
#include <numeric>

namespace ktrace::trial {
namespace {

constexpr double kOdds = 20;
// The variances of the priors on the effect, in units of the noise's: for one as large as the noise, for one
// that shows in five rounds, and for one that shows in three.
constexpr std::array kPriors = {1.0, 30.0, 3000.0};

double bayes_factor(double t, double count) {
  const double ratio = t * t / (count - 1);
  double sum = 0;
  for (const double prior : kPriors) {
    const double spread = 1 + count * prior;
    sum += std::pow((1 + ratio) / (1 + ratio / spread), count / 2) / std::sqrt(spread);
  }
  return sum / kPriors.size();
}

// The factor grows with t.
double critical_t(double count) {
  double low = 0, high = 1000;
  while (high - low > 1e-6) {
    const double middle = (low + high) / 2;
    (bayes_factor(middle, count) < kOdds ? low : high) = middle;
  }
  return high;
}

}  // namespace

MeanWithError mean_with_error(std::span<const double> samples) {
  const auto count = static_cast<double>(samples.size());
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
  if (samples.size() < 2) return {mean};
  double squares = 0;
  for (const double sample : samples) squares += (sample - mean) * (sample - mean);
  return {mean, critical_t(count) * std::sqrt(squares / (count - 1) / count)};
}

Judgement judge(std::span<const double> savings, double whole) {
  // The size of the environment alone can move a program's time by less than the first of these.
  constexpr double kSmallestEffect = 0.01, kNoEffect = 0.04;
  const auto [mean, error] = mean_with_error(savings);
  if (!error) return {};
  if (std::abs(mean) > *error && std::abs(mean) >= kSmallestEffect * whole)
    return {mean > 0 ? TrialVerdict::faster : TrialVerdict::slower, true};
  return {TrialVerdict::no_difference, std::abs(mean) + *error <= kNoEffect * whole};
}

}  // namespace ktrace::trial
