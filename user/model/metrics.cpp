#include "model/metrics.h"

namespace ktrace {
namespace {

using enum Counter;

template <Counter kCounter>
Value count(const Totals& totals, const Context& /*context*/) {
  return to_value(totals.counters[kCounter]);
}

template <Counter... kCounters>
Value seconds(const Totals& totals, const Context& /*context*/) {
  if (!(totals.counters[kCounters] && ...)) return {};
  return (static_cast<double>(*totals.counters[kCounters]) + ...) / 1e9;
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

constexpr auto kMetrics = std::to_array<Metric>({
    {{"processes", Unit::count, true}, [](const Totals& t, const Context&) -> Value { return t.processes; }},
    {{"execs", Unit::count}, [](const Totals& t, const Context&) -> Value { return t.execs; }},
    {{"wall_s", Unit::seconds}, [](const Totals& t, const Context&) -> Value { return to_seconds(t.wall); }},
    {{"cpu_s", Unit::seconds, true}, seconds<run_ns>},
    {{"user_s", Unit::seconds}, cpu_in_mode<false>},
    {{"system_s", Unit::seconds, true}, cpu_in_mode<true>},
    {{"syscalls", Unit::count, true}, count<syscalls>},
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
    {{"faults", Unit::count, true}, count<faults>},
    {{"minor_faults", Unit::count}, count<minor_faults>},
    {{"major_faults", Unit::count}, count<major_faults>},
    {{"max_rss_bytes", Unit::bytes}, count<max_rss_bytes>},
    {{"lookup_s", Unit::seconds}, seconds<lookup_ns>},
    {{"io_s", Unit::seconds}, seconds<io_ns>},
    {{"memory_s", Unit::seconds}, seconds<memory_ns>},
    {{"fault_s", Unit::seconds}, seconds<fault_ns>},
    {{"spawn_s", Unit::seconds}, seconds<spawn_ns>},
    {{"exit_s", Unit::seconds}, seconds<exit_ns>},
    {{"other_s", Unit::seconds}, seconds<other_ns>},
    {{"kernel_s", Unit::seconds},
     seconds<lookup_ns, io_ns, memory_ns, fault_ns, spawn_ns, exit_ns, other_ns>},
    {{"wait_s", Unit::seconds}, seconds<wait_ns>},
    {{"child_wait_s", Unit::seconds}, seconds<child_wait_ns>},
});

}  // namespace

void Totals::add(const Image& image, Nanos start, Nanos end) {
  processes += image.forked ? 1 : 0;
  execs += image.execed ? 1 : 0;
  counters += image.counters;
  start = std::max(start, covered_until);
  if (end > start) {
    wall += end - start;
    covered_until = end;
  }
}

Context context_of(const Totals& whole) { return {system_share(whole, 0)}; }

std::span<const Metric> metrics() { return kMetrics; }

}  // namespace ktrace
