#include "model/metrics.h"

#include <cmath>
#include <stdexcept>

namespace ktrace::inline model {
namespace {

using enum Counter;

template <Counter kCounter>
Value count(const Totals& totals, const Context& /*context*/) {
  return to_value(totals.counters[kCounter]);
}

template <Counter kCounter>
Value seconds(const Totals& totals, const Context& /*context*/) {
  return totals.counters[kCounter] ? Value(to_seconds(totals.time(kCounter))) : Value();
}

// Run time is exact, but the kernel only samples which mode it went to. Summing the samples over
// the row before scaling keeps the system time of short processes, which getrusage loses.
double system_share(const Totals& totals, double fallback) {
  const auto user = static_cast<double>(totals.counters[user_tick_ns].value_or(0));
  const auto system = static_cast<double>(totals.counters[system_tick_ns].value_or(0));
  return user + system > 0 ? system / (user + system) : fallback;
}

template <bool kSystem>
Value cpu_in_mode(const Totals& totals, const Context& context) {
  const auto run = totals.counters[run_ns];
  if (!run) return {};
  const double share = system_share(totals, context.system_share);
  return static_cast<double>(*run) / 1e9 * (kSystem ? share : 1 - share);
}

Value kernel_seconds(const Totals& totals, const Context& /*context*/) {
  const auto time = totals.kernel_time();
  return time ? Value(to_seconds(*time)) : Value();
}

// Negative when the ticks behind system_s happened to fall in user mode.
Value unexplained(const Totals& totals, const Context& context) {
  const auto system = as_number(cpu_in_mode<true>(totals, context));
  const auto kernel = totals.kernel_time();
  if (!system || !kernel) return {};
  return *system - to_seconds(*kernel + totals.time(overhead_ns));
}

// Half of the 95% interval of a Poisson count, on its wider side, so that no samples is not no doubt.
Value sampling_error(const Totals& totals, const Context& context) {
  const auto count = totals.counters[samples];
  if (!count) return {};
  return (1.96 * std::sqrt(static_cast<double>(*count) + 1) + 1.92) * context.sample_period_s;
}

constexpr auto kMetrics = std::to_array<Metric>({
    {{"processes", Unit::count, true}, [](const Totals& t, const Context&) -> Value { return t.processes; }},
    {{"execs", Unit::count}, [](const Totals& t, const Context&) -> Value { return t.execs; }},
    {{"wall_s", Unit::seconds}, [](const Totals& t, const Context&) -> Value { return to_seconds(t.wall); }},
    {{"cpu_s", Unit::seconds, true}, seconds<run_ns>},
    {{"user_s", Unit::seconds}, cpu_in_mode<false>},
    {{"system_s", Unit::seconds, true, "lookup_s"}, cpu_in_mode<true>},
    {{"syscalls", Unit::count, true, "lookup_s"}, count<syscalls>},
    {{"errors", Unit::count}, count<errors>},
    {{"stat", Unit::count, true}, count<stat>},
    {{"stat_failed", Unit::count}, count<stat_failed>},
    {{"fstat", Unit::count}, count<fstat>},
    {{"open", Unit::count, true}, count<open>},
    {{"open_failed", Unit::count}, count<open_failed>},
    {{"access", Unit::count}, count<access>},
    {{"access_failed", Unit::count}, count<access_failed>},
    {{"readlink", Unit::count}, count<readlink>},
    {{"readlink_failed", Unit::count}, count<readlink_failed>},
    {{"faults", Unit::count, true, "lookup_s"}, count<faults>},
    {{"timed_faults", Unit::count}, count<timed_faults>},
    {{"minor_faults", Unit::count}, count<minor_faults>},
    {{"major_faults", Unit::count}, count<major_faults>},
    {{"max_rss_bytes", Unit::bytes}, count<max_rss_bytes>},
    {{"read_bytes", Unit::bytes}, count<read_bytes>},
    {{"written_bytes", Unit::bytes}, count<written_bytes>},
    {{"lookup_s", Unit::seconds, true}, seconds<lookup_ns>},
    {{"io_s", Unit::seconds, true, "lookup_s"}, seconds<io_ns>},
    {{"memory_s", Unit::seconds, true, "lookup_s"}, seconds<memory_ns>},
    {{"fault_s", Unit::seconds, true}, seconds<fault_ns>},
    {{"spawn_s", Unit::seconds, true}, seconds<spawn_ns>},
    {{"exit_s", Unit::seconds, true, "lookup_s"}, seconds<exit_ns>},
    {{"other_s", Unit::seconds, true, "lookup_s"}, seconds<other_ns>},
    {{"kernel_s", Unit::seconds, true}, kernel_seconds},
    {{"kernel_error_s", Unit::seconds, true}, sampling_error},
    {{"wait_s", Unit::seconds, true, "lookup_s"}, seconds<wait_ns>},
    {{"child_wait_s", Unit::seconds}, seconds<child_wait_ns>},
    {{"queue_s", Unit::seconds}, seconds<queue_ns>},
    {{"overhead_s", Unit::seconds}, seconds<overhead_ns>},
    {{"unexplained_s", Unit::seconds}, unexplained},
    {{"startup_s", Unit::seconds}, seconds<startup_ns>},
    {{"running", Unit::count}, [](const Totals& t, const Context&) -> Value { return t.running; }},
    {{.key = "partial", .unit = Unit::id, .brief = true, .usual = "no"},
     [](const Totals& t, const Context&) -> Value { return t.partial; }},
});

}  // namespace

void Totals::add(const Image& image, Nanos start, Nanos end) {
  processes += image.forked ? 1 : 0;
  execs += image.execed ? 1 : 0;
  running += image.end ? 0 : 1;
  partial |= image.partial;
  counters += image.counters;
  start = std::max(start, covered_until);
  if (end > start) {
    wall += end - start;
    covered_until = end;
  }
}

Totals& Totals::operator+=(const Totals& more) {
  processes += more.processes;
  execs += more.execs;
  running += more.running;
  partial |= more.partial;
  counters += more.counters;
  return *this;
}

std::optional<Nanos> Totals::kernel_time() const {
  Nanos sum{};
  for (const CauseInfo& cause : kCauses) {
    if (!counters[cause.counter]) return std::nullopt;
    sum += time(cause.counter);
  }
  return sum;
}

Context context_of(const Totals& whole, std::span<const Run> runs) {
  Context context{system_share(whole, 0)};
  for (const Run& run : runs)
    context.sample_period_s = std::max(context.sample_period_s, run.costs.sample_period / 1e9);
  return context;
}

std::span<const Metric> metrics() { return kMetrics; }

const Metric& metric_named(std::string_view key) {
  const auto* found =
      std::ranges::find(kMetrics, key, [](const Metric& metric) { return metric.column.key; });
  if (found == kMetrics.end()) throw std::logic_error("no metric named " + std::string(key));
  return *found;
}

}  // namespace ktrace::inline model
