#include "store/period.h"

#include <algorithm>
#include <cmath>

namespace ktrace::store {
namespace {

// How much of something had been done at the two ends of a period, each from 0 to 1.
struct Progress {
  double from = 0, to = 1;

  [[nodiscard]] int64_t part_of(int64_t whole) const {
    const auto done = [whole](double share) {
      return share >= 1 ? whole : static_cast<int64_t>(std::round(static_cast<long double>(whole) * share));
    };
    return done(to) - done(from);
  }
  [[nodiscard]] Nanos part_of(Nanos whole) const { return Nanos(part_of(whole.count())); }
};

double share_of_life(const Image& image, Nanos end, Nanos time) {
  return time <= image.start ? 0
         : time >= end       ? 1
                             : to_seconds(time - image.start) / to_seconds(end - image.start);
}

double share_of_cpu(const Image& image, Nanos end, Nanos time) {
  struct Point {
    double age, cpu;
  };
  const double whole = to_seconds(image.counters.time(Counter::run_ns));
  if (time <= image.start || time >= end || whole <= 0) return share_of_life(image, end, time);
  const double age = to_seconds(time - image.start);
  Point before{0, 0}, after{to_seconds(end - image.start), whole};
  for (const CpuReading& reading : image.cpu_readings) {
    using Seconds = std::chrono::duration<double>;
    const Point point{Seconds(reading.age).count(), Seconds(reading.cpu).count()};
    (point.age <= age ? before : after) = point;
    if (point.age > age) break;
  }
  const double cpu = std::lerp(before.cpu, after.cpu, (age - before.age) / (after.age - before.age));
  return std::clamp(cpu / whole, 0.0, 1.0);
}

bool is_wait(Counter counter) { return counter == Counter::wait_ns || counter == Counter::child_wait_ns; }

}  // namespace

void keep_work_between(Image& image, Nanos end, Nanos from, Nanos to) {
  const Progress life{share_of_life(image, end, from), share_of_life(image, end, to)};
  const Progress work{share_of_cpu(image, end, from), share_of_cpu(image, end, to)};
  // Calls are rounded one by one, and their counters must stay their sums.
  CallCount all_calls{}, kept_calls{};
  for (CallCount& count : image.calls) {
    all_calls += count;
    count = {count.call, work.part_of(count.calls), work.part_of(count.errors), work.part_of(count.cpu),
             life.part_of(count.wait)};
    kept_calls += count;
  }
  for (size_t index = 0; index < kCounterNames.size(); ++index) {
    const auto counter = static_cast<Counter>(index);
    const auto whole = image.counters[counter];
    if (!whole || fold_of(counter) == Fold::peak) continue;
    image.counters.set(
        counter, counter == Counter::syscalls ? kept_calls.calls + work.part_of(*whole - all_calls.calls)
                 : counter == Counter::errors ? kept_calls.errors + work.part_of(*whole - all_calls.errors)
                                              : (is_wait(counter) ? life : work).part_of(*whole));
  }
  if (auto& sum = image.sum)
    sum = {life.part_of(sum->processes), life.part_of(sum->execs), sum->running, life.part_of(sum->alive)};
  image.partial = true;
  if (from > image.start) {
    image.start = from;
    image.forked = image.execed = false;
  }
  if (to < end) image.end = to;
}

}  // namespace ktrace::store
