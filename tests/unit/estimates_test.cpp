// The counts of --detail light: their errors hold, and nothing takes them for exact.
#include <sys/syscall.h>

#include <random>

#include "analyze/diff/change.h"
#include "analyze/diff/gates.h"
#include "analyze/views.h"
#include "attribute/count_estimator.h"
#include "capture/bpf/usage_reader.h"
#include "catch.h"
#include "planted_build.h"
#include "script.h"
#include "windows_abi.h"

namespace ktrace {
namespace {

using namespace std::chrono_literals;

// What a source sends for a thread that made `opens` calls in a window.
UsageDelta opens_in_window(uint64_t window, int64_t opens, Nanos cpu = 1ms) {
  UsageDelta used;
  used.counters.add(Counter::run_ns, cpu.count());
  used.windows = {.window = window, .bare_call_ns = 500, .sample_period_ns = 3e6};
  if (opens == 0) return used;
  used.windows->calls = {{&syscall_named("openat"), opens}};
  for (const EstimatedCount& count : kEstimatedCounts)
    used.windows->counts.push_back(
        count.counter == Counter::syscalls || count.counter == Counter::open ? opens : 0);
  return used;
}

Value metric_value(const Image& image, MetricId metric) {
  Totals totals;
  totals.add(image, {}, {});
  return metric_of(metric).of(totals, {});
}

double metric_number(const Image& image, MetricId metric) {
  return as_number(metric_value(image, metric)).value_or(0);
}

// A build on two cores for 30 s, as the opens of each core in each stretch of a window's length.
using OpensByTime = std::vector<std::array<int64_t, 2>>;
constexpr size_t kStretches = 3008;

// Each core goes from quiet to a burst and back. Lengths are in stretches, and rates in opens a stretch.
OpensByTime bursty_build(double quiet_length, int64_t quiet_rate, size_t burst_length, double burst_rate) {
  std::mt19937 random(7);
  OpensByTime build(kStretches, {quiet_rate, quiet_rate});
  for (const size_t core : {0U, 1U}) {
    for (size_t at = 0; (at += std::geometric_distribution<size_t>(1 / quiet_length)(random)) < kStretches;) {
      const auto rate = std::llround(burst_rate * std::lognormal_distribution(0.0, 0.5)(random));
      for (const size_t end = std::min(at + burst_length, kStretches); at < end; ++at)
        build[at].at(core) = rate;
    }
  }
  return build;
}

struct Coverage {
  double share_within = 0, mean_estimate = 0, mean_error = 0;  // The last two as shares of the true count.
};

Coverage simulate_recordings(const OpensByTime& build) {
  constexpr int kRuns = 200;
  constexpr auto kWindows = static_cast<size_t>(kWindowWeight);
  constexpr double kOpenNs = 1500, kSampleNs = 3e6;
  std::mt19937 random(11);
  double truth = 0;
  for (const auto& [first, second] : build) truth += static_cast<double>(first + second);
  Coverage coverage;
  for (int run = 0; run < kRuns; ++run) {
    CountEstimator estimator;
    Image image;
    for (size_t period = 0; period < kStretches; period += kWindows) {
      const size_t window = period + random() % kWindows;
      for (const size_t core : {0U, 1U}) {
        double opens = 0.001;
        for (size_t at = period; at < period + kWindows; ++at)
          opens += static_cast<double>(build[at].at(core));
        UsageDelta used = opens_in_window(period, build[window].at(core));
        const int samples = std::poisson_distribution(opens * kOpenNs / kSampleNs)(random);
        used.counters.add(Counter::lookup_ns, std::llround(samples * kSampleNs));
        estimator.add(image, used, {}, false);
      }
    }
    const double estimate = metric_number(image, MetricId::open),
                 error = metric_number(image, MetricId::open_error);
    coverage.share_within += std::abs(estimate - truth) <= error ? 1.0 / kRuns : 0;
    coverage.mean_estimate += estimate / truth / kRuns;
    coverage.mean_error += error / truth / kRuns;
  }
  return coverage;
}

analyze::BuildTotals build_with_opens(double opens, std::optional<double> error) {
  analyze::BuildTotals build{{}, {{Figure::open, opens}}};
  if (error) build.figures.set(Figure::open_error, *error);
  return build;
}

}  // namespace

TEST_CASE("a minute of compiles is estimated without bias, and within a useful error") {
  const Coverage coverage = simulate_recordings(bursty_build(4, 5, 1, 400));
  CHECK(coverage.share_within >= 0.95);
  CHECK(coverage.mean_estimate == Approx(1).margin(0.03));
  CHECK(coverage.mean_error < 0.6);
}

TEST_CASE("the error holds 19 times in 20 for bursty builds") {
  SECTION("a burst a second") {
    CHECK(simulate_recordings(bursty_build(100, 5, 2, 1000)).share_within >= 0.95);
  }
  SECTION("a few long phases") {
    CHECK(simulate_recordings(bursty_build(1000, 5, 100, 500)).share_within >= 0.95);
  }
  SECTION("a few bursts hold most calls, and the windows often miss them all") {
    CHECK(simulate_recordings(bursty_build(1500, 5, 4, 5000)).share_within >= 0.95);
  }
}

TEST_CASE("the variance of a window is the same however many processes of a package share it") {
  CountEstimator alone, shared;
  Image whole, first, second, of_other_package;
  of_other_package.package = 2;
  alone.add(whole, opens_in_window(1, 100), {}, false);
  shared.add(first, opens_in_window(1, 30), {}, false);
  shared.add(of_other_package, opens_in_window(1, 5), {}, false);
  shared.add(second, opens_in_window(1, 70), {}, false);
  first.counters += second.counters;
  CHECK(whole.counters[Counter::open] == 100 * kWindowWeight);
  CHECK(whole.calls.at(0).calls == 100 * kWindowWeight);
  CHECK(first.counters[Counter::open_variance] == 100 * 100);
  CHECK(whole.counters[Counter::open_variance] == 100 * 100);
  CHECK(of_other_package.counters[Counter::open_variance] == 25);
  shared.add(of_other_package, opens_in_window(2, 5), {}, false);
  CHECK(of_other_package.counters[Counter::open_variance] == 50);
}

TEST_CASE("a call that came in one burst has a burst's error, beside steady calls of the same process") {
  PlantedBuild build;
  build.run.detail = Detail::light;
  build.run.measured = measures_of(build.run.source, build.run.detail, false);
  for (uint64_t window = 0; window <= 1000; ++window) {
    UsageDelta used = opens_in_window(window, window == 0 ? 100 : 10);
    if (window == 0) used.windows->calls[0].call = &syscall_named("unlink");
    build.add(kFirstProcess, std::move(used));
  }
  const Table table = analyze::report(build.play(), {"syscall"});
  const Row burst = table.row(1);
  REQUIRE(burst[0] == Value("unlink"));
  CHECK(as_number(burst[table.column("syscalls_error")]).value_or(0) > 200 * kWindowWeight);
}

TEST_CASE("a process that no window saw has no counts, and one that was seen has an error for each") {
  CountEstimator estimator;
  Image image;
  begin_call_counts(image.counters);  // As a new segment leaves them.
  CHECK(metric_value(image, MetricId::estimated) == Value(false));
  CHECK(metric_value(image, MetricId::open_error) == Value());
  estimator.add(image, opens_in_window(1, 0), {}, false);
  CHECK(metric_value(image, MetricId::estimated) == Value(true));
  CHECK(metric_value(image, MetricId::open) == Value());
  CHECK(metric_value(image, MetricId::open_error) == Value());
  estimator.add(image, opens_in_window(2, 1), {}, false);
  CHECK(metric_value(image, MetricId::stat) == Value(int64_t{0}));
  CHECK(metric_number(image, MetricId::stat_error) > 3 * kWindowWeight);
}

TEST_CASE("the start of a counted package is bounded by its age, if its CPU time lags") {
  CountEstimator estimator;
  Image image;
  estimator.add(image, opens_in_window(1, 0, 0ms), 2ms, true);
  image.counters.add(Counter::open, 1'000'000);
  CHECK(metric_number(image, MetricId::open_error) == Approx(2ms / 500ns).margin(200));
}

TEST_CASE("the error of a loop of empty calls allows for a wrong calibration, however long it runs") {
  constexpr int64_t kCalls = kWindowLength / 500ns;
  CountEstimator estimator;
  Image image;
  for (uint64_t window = 0; window < 10000; ++window)
    estimator.add(image, opens_in_window(window, kCalls), {}, false);
  CHECK(metric_number(image, MetricId::open_error) / metric_number(image, MetricId::open) ==
        Approx(0.52).margin(0.01));
}

TEST_CASE("the usage reader keeps the calls of a window apart from those that were all counted") {
  capture::UsageReader reader(Detail::light, {});
  kt_usage usage{};
  CHECK_FALSE(reader.read(usage).counters[Counter::syscalls]);
  usage.slots_used = 2;
  usage.slots[0].key = SYS_openat | KT_KEY_USED;
  usage.slots[0].calls = 7;
  usage.slots[1].key = usage.slots[0].key | KT_KEY_IN_WINDOW;
  usage.slots[1].calls = 3;
  const UsageDelta used = reader.read(usage);
  CHECK(used.counters[Counter::open] == 7);
  CHECK_FALSE(used.counters[Counter::faults]);
  CHECK(used.windows.value().counts == opens_in_window(0, 3).windows.value().counts);
}

TEST_CASE("all calls are wanted while a package of --count-package runs, and once if it has already ended") {
  Script script;
  script.packager().count_packages({"none", "z*"});
  script.start("sh");
  script.fork(1, 2);
  script.exec(2, "hammer recipes/gcc.toml");
  CHECK_FALSE(script.packager().take_wish_to_count());
  script.exec(2, "hammer recipes/zlib.toml");
  CHECK(script.packager().take_wish_to_count());
  CHECK(script.packager().take_wish_to_count());
  script.exit(2);
  CHECK_FALSE(script.packager().take_wish_to_count());
  script.fork(1, 3);
  script.exec(3, "hammer recipes/zstd.toml");
  script.exit(3);
  CHECK(script.packager().take_wish_to_count());
  CHECK_FALSE(script.packager().take_wish_to_count());
}

TEST_CASE("a gate on an estimate gives a verdict only if it holds for all values within the errors") {
  const auto verdict = [](double opens, std::optional<double> error, std::optional<double> old_error = 100) {
    return analyze::judge({MetricId::open, 10}, build_with_opens(1000, old_error),
                          build_with_opens(opens, error))
        .verdict;
  };
  CHECK(verdict(940, 50) == Verdict::passed);
  CHECK(verdict(941, 50) == Verdict::not_judged);
  CHECK(verdict(1260, 50) == Verdict::not_judged);
  CHECK(verdict(1261, 50) == Verdict::failed);
  CHECK(verdict(1100, std::nullopt) == Verdict::not_judged);
  CHECK(verdict(1100, std::nullopt, std::nullopt) == Verdict::passed);
  CHECK_THROWS(analyze::parse_gate("open_error=+1%"));
}

TEST_CASE("a gate on an estimate is not judged if windows were missed, and one on an exact count is") {
  for (const std::optional<double> error : {std::optional(10.0), std::optional<double>()}) {
    analyze::BuildTotals after = build_with_opens(900, error);
    after.meta.warnings.push_back({Warning::Kind::windows_missed, {3}});
    CHECK(analyze::judge({MetricId::open, 10}, build_with_opens(1000, error), after).verdict ==
          (error ? Verdict::not_judged : Verdict::passed));
  }
}

TEST_CASE("a change within the errors is no change") {
  const Figures before = build_with_opens(1000, 300).figures;
  const Figures within = build_with_opens(1500, 200).figures, beyond = build_with_opens(1501, 200).figures;
  CHECK_FALSE(analyze::Change(before, within, {analyze::kRowNoise}).explain());
  CHECK(analyze::Change(before, beyond, {analyze::kRowNoise}).explain());
}

}  // namespace ktrace
