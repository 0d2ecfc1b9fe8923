#include "model/metrics.h"

#include <cmath>

#include "model/causes.h"
#include "model/estimates.h"

namespace ktrace::inline model {
namespace {

Formula in_seconds(Formula nanoseconds) { return std::move(nanoseconds) / constant(1e9); }
Formula or_zero(Formula operand) { return coalesce(std::move(operand), constant(0)); }

// CPU time is exact, but the kernel only samples which mode it went to. Summing the samples over the row
// before scaling keeps the system time of short processes, which getrusage loses. A row that met no tick gets
// the share of the whole report.
Formula system_share() {
  const auto share = [](Formula (*sum)(Counter)) {
    return sum(Counter::system_tick_ns) /
           (or_zero(sum(Counter::user_tick_ns)) + sum(Counter::system_tick_ns));
  };
  return coalesce(share(total), or_zero(share(grand_total)));
}

Formula system_seconds() { return in_seconds(total(Counter::run_ns)) * system_share(); }

Formula kernel_nanoseconds() {
  Formula sum = total(kCauses[0].counter);
  for (const CauseInfo& cause : std::span(kCauses).subspan(1)) sum = sum + total(cause.counter);
  return sum;
}

// Negative when the ticks behind system_s happened to fall in user mode, or by the part of overhead_s that
// did.
Formula unexplained_seconds() {
  return system_seconds() - in_seconds(kernel_nanoseconds() + or_zero(total(Counter::overhead_ns)));
}

constexpr double kZ95 = 1.96, kHalfZ95Squared = 1.92;

// Half of the 95% interval of a Poisson count, on its wider side, so that a row with no samples still has an
// error.
Formula sampling_error() {
  return (constant(kZ95) * square_root(total(Counter::samples) + constant(1)) + constant(kHalfZ95Squared)) *
         property(Property::sample_period_s);
}

// Null for an exact row.
Formula one_if_estimated() { return total(Counter::estimated_ns) / total(Counter::estimated_ns); }

// Half of the 95% interval of an estimated count. attribute/count_estimator.h says what the counters hold.
//
// The first two terms are those of sampling_error. What arrives at random is here a window with calls in it,
// so `step`, what a typical one adds to the estimate, takes the place of one sample. The variance has a
// floor, so that a count of 0 still has an error. The other terms are biases, which a longer run does not
// average out.
Formula count_error(Counter counter, Counter variance_counter) {
  const Formula count = total(counter);
  const Formula variance = (or_zero(total(variance_counter)) + constant(1)) * constant(kVarianceUnit);
  const Formula step = variance / square_root(count * count + variance);
  const Formula uncertain_share = or_zero(total(Counter::uncertain_calls) / total(Counter::syscalls));
  return one_if_estimated() *
         (constant(kZ95) * square_root(variance + step * step) + constant(kHalfZ95Squared) * step +
          uncertain_share * count + or_zero(total(Counter::uncounted_calls)));
}

Metric define_metric(MetricId id, std::string_view key, Unit unit, Formula formula, MetricOptions options) {
  using enum MetricOptions::Terminal;
  const Column column{.key = key,
                      .unit = unit,
                      .brief = options.terminal != never,
                      .hidden_if_narrow_by = options.terminal == if_wide ? "lookup_s" : "",
                      .usual = unit == Unit::id ? "no" : ""};
  return {id, column, std::move(formula), options};
}

}  // namespace

Value Metric::of(const Totals& totals, const Context& context) const {
  // A double would round a count past 2^53.
  if (formula.op == Formula::Op::total) return to_value(totals.counters[formula.counter]);
  const auto number = evaluate(formula, totals, context);
  if (!number) return {};
  if (column.unit == Unit::id) return *number != 0;
  return column.unit == Unit::count || column.unit == Unit::bytes ? Value(int64_t{std::llround(*number)})
                                                                  : *number;
}

std::span<const Metric> metrics() {
  using enum Counter;
  using enum MetricOptions::Terminal;
  static const std::vector<Metric> all = {
#define METRIC(key, unit, formula, ...) \
  define_metric(MetricId::key, #key, Unit::unit, formula, {__VA_ARGS__}),
#include "model/metrics.def"
  };
  return all;
}

double missed_seconds(double sample_period_s) { return (kZ95 + kHalfZ95Squared) * sample_period_s; }

std::optional<Nanos> kernel_time(const Counters& counters) {
  Counters sum;  // Which cannot overflow.
  for (const CauseInfo& cause : kCauses) {
    const auto time = counters[cause.counter];
    if (!time) return std::nullopt;
    sum.add(Counter::run_ns, *time);
  }
  return sum.time(Counter::run_ns);
}

}  // namespace ktrace::inline model
