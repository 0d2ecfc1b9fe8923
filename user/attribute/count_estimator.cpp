#include "attribute/count_estimator.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

namespace ktrace::attribute {
namespace {

constexpr double kWindowNs = Nanos(kWindowLength).count();

size_t place_among_estimates(Counter counter) {
  return static_cast<size_t>(std::ranges::find(kEstimatedCounts, counter, &EstimatedCount::counter) -
                             kEstimatedCounts.begin());
}

// A burst that no window saw leaves no trace in the windows' variance, though it may be most of the count.
// But the clock is sampled all the time. Where it found a process long in calls of one cause, and the windows
// saw next to none, each count that those calls might belong to gets a variance for them.
void allow_for_unseen_burst(Counters& counters, const UsageDelta& used, Counter cause,
                            std::span<const Counter> candidates) {
  constexpr double kWorkNs = 1000;  // Of a typical call, beyond an empty one.
  constexpr double kLeastSamples = 4, kLeastShareSeen = 0.03;
  // A burst's true variance is kWindowWeight times its calls, times those in one window's length. A count
  // that is mostly variance gets over twice the usual error, so a quarter of that covers as many bursts as
  // can all go unseen.
  constexpr double kWeight = kWindowWeight / 4.0;
  const WindowCalls& seen = *used.windows;
  const auto time = static_cast<double>(used.counters.time(cause).count());
  if (time < std::max(kWindowNs, kLeastSamples * seen.sample_period_ns)) return;
  const double calls = time / (seen.bare_call_ns + kWorkNs);
  const int64_t in_window = seen.counts.empty() ? 0 : seen.counts[place_among_estimates(Counter::syscalls)];
  const int64_t estimate = used.counters[Counter::syscalls].value_or(0) + in_window * kWindowWeight;
  if (static_cast<double>(estimate) >= kLeastShareSeen * calls) return;
  for (const Counter counter : candidates) {
    counters.add(kEstimatedCounts.at(place_among_estimates(counter)).variance,
                 std::llround(kWeight * calls * (calls * kWindowNs / time) / kVarianceUnit));
  }
}

void allow_for_unseen_bursts(Counters& counters, const UsageDelta& used) {
  using C = Counter;
  constexpr std::array kLookups = {C::syscalls, C::errors,         C::stat,   C::stat_failed,
                                   C::open,     C::open_failed,    C::access, C::access_failed,
                                   C::readlink, C::readlink_failed};
  constexpr std::array kInputOutput = {C::syscalls, C::errors, C::fstat};
  allow_for_unseen_burst(counters, used, C::lookup_ns, kLookups);
  allow_for_unseen_burst(counters, used, C::io_ns, kInputOutput);
  for (const Counter cause : {C::memory_ns, C::other_ns})
    allow_for_unseen_burst(counters, used, cause, std::array{C::syscalls});
}

// The most calls that fit in the CPU time of `used`. The kernel adds a running thread's time to its total
// only at a tick, so that time may be short by one, though not by more than the image's age.
int64_t most_calls_in(const UsageDelta& used, Nanos age) {
  constexpr Nanos kLongestTick = std::chrono::milliseconds(10);
  const Nanos reported = used.counters.time(Counter::run_ns);
  const Nanos cpu = std::clamp(age, reported, reported + kLongestTick);
  return std::llround(static_cast<double>(cpu.count()) / std::max(used.windows->bare_call_ns, 1.0));
}

}  // namespace

void CountEstimator::add(Image& image, const UsageDelta& used, Nanos now, bool wanted_exact) {
  if (!used.windows) return;
  Counters& counters = image.counters;
  counters.add(Counter::estimated_ns, std::max<int64_t>(used.counters.time(Counter::run_ns).count(), 1));
  add_window(image, *used.windows);
  if (wanted_exact) {
    counters.add(Counter::uncounted_calls, most_calls_in(used, now - image.start));
  } else {
    allow_for_unseen_bursts(counters, used);
  }
  // A new segment begins a live image's counters at 0, but what no window saw is not known to be 0.
  if (counters[Counter::syscalls] != 0) return;
  for (const EstimatedCount& count : kEstimatedCounts) counters.erase(count.counter);
}

void CountEstimator::add_window(Image& image, const WindowCalls& seen) {
  if (seen.counts.size() != kEstimatedCounts.size()) return;
  if (std::exchange(window_, seen.window) != seen.window) window_sums_.clear();
  auto& sums = window_sums_[image.package];
  static_assert(kVarianceUnit == kWindowWeight * kWindowWeight,
                "a variance is the square of unscaled counts");
  for (size_t at = 0; at < sums.size(); ++at) {
    const int64_t calls = seen.counts[at];
    image.counters.add(kEstimatedCounts.at(at).counter, calls * kWindowWeight);
    // This is what the square of the package's sum grows by.
    if (calls > 0) image.counters.add(kEstimatedCounts.at(at).variance, calls * (2 * sums.at(at) + calls));
    sums.at(at) += calls;
  }
  std::vector<CallCount> scaled = seen.calls;
  for (CallCount& count : scaled)
    count = {count.call, count.calls * kWindowWeight, count.errors * kWindowWeight};
  merge_calls(image.calls, scaled);

  // The probes lengthened the window by the calibrated cost of each call. That is taken to be off by up to
  // half of itself, or of an empty call: beside another tracer, which may since have gone, the hook looks
  // almost free.
  const auto calls = static_cast<double>(seen.counts[place_among_estimates(Counter::syscalls)]);
  const double doubt_ns = calls * std::max(seen.call_added_ns, seen.bare_call_ns) / 2;
  if (const int64_t uncertain = std::llround(calls * kWindowWeight * doubt_ns / kWindowNs))
    image.counters.add(Counter::uncertain_calls, uncertain);
}

}  // namespace ktrace::attribute
