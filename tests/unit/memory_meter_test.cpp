#include "attribute/memory_meter.h"

#include <algorithm>
#include <map>
#include <random>

#include "catch.h"

namespace ktrace::attribute {
namespace {

constexpr int64_t kMeterMib = 1 << 20;

TEST_CASE("pages that a fork left shared count once, also after the parent has gone") {
  MemoryMeter meter([](Fact&& /*fact*/) {});
  meter.holds(1, {}, {100 * kMeterMib}, Nanos(1));
  for (const ProcessKey child : {ProcessKey{2}, ProcessKey{3}}) {
    meter.forked(1, child);
    meter.holds(child, {}, {kMeterMib, 99 * kMeterMib}, Nanos(2));
  }
  CHECK(meter.total() == 102 * kMeterMib);
  meter.released(1, Nanos(3));
  CHECK(meter.total() == 101 * kMeterMib);
  meter.released(2, Nanos(4));
  CHECK(meter.total() == 100 * kMeterMib);
  meter.released(3, Nanos(5));
  CHECK(meter.total() == 0);
  CHECK(meter.peak().value_or(MemoryMeter::Peak()).bytes == 102 * kMeterMib);
}

TEST_CASE("each job's curve has its true peak and ends at 0, and the build's peak is the highest sum") {
  std::mt19937_64 random(GENERATE(1U, 2U, 3U, 4U));
  std::map<Id, std::vector<MemoryCurve::Point>> curves;
  MemoryMeter meter([&](Fact&& fact) {
    const auto& curve = std::get<MemoryCurve>(fact);
    std::ranges::copy(curve.points, std::back_inserter(curves[curve.job]));
  });
  std::map<ProcessKey, int64_t> held;
  std::map<Id, int64_t> job_peaks;
  int64_t peak = 0;
  Nanos now{};
  for (int step = 0; step < 3000; ++step) {
    now += std::chrono::microseconds(random() % 9000);
    const ProcessKey process = 1 + random() % 12;
    const Id job = static_cast<Id>(process % 3);
    held[process] = random() % 4 == 0 ? 0 : static_cast<int64_t>(1 + random() % 50) * kMeterMib;
    held[process] == 0 ? meter.released(process, now) : meter.holds(process, {job, 0}, {held[process]}, now);
    int64_t total = 0, of_job = 0;
    for (const auto& [each, bytes] : held) {
      total += bytes;
      of_job += static_cast<Id>(each % 3) == job ? bytes : 0;
    }
    peak = std::max(peak, total);
    job_peaks[job] = std::max(job_peaks[job], of_job);
    if (step % 100 == 0) meter.publish(now, false);
  }
  for (const auto& [process, bytes] : held) meter.released(process, now);
  meter.publish(now, true);
  CHECK(meter.peak().value_or(MemoryMeter::Peak()).bytes == peak);
  REQUIRE(curves.size() == 3);
  for (const auto& [job, points] : curves) {
    CHECK(std::ranges::is_sorted(points, {}, &MemoryCurve::Point::time));
    CHECK(std::ranges::max(points, {}, &MemoryCurve::Point::kibibytes).kibibytes * 1024 == job_peaks[job]);
    CHECK(points.back().kibibytes == 0);
  }
}

}  // namespace
}  // namespace ktrace::attribute
