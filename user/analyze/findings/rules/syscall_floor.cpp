#include <fmt/format.h>

#include "analyze/findings/rule.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

// A processor's own mitigations can make a call cost 700 ns, and nobody building is free to turn those off.
RuleResult find_syscall_floor(const BuildProfile& build) {
  constexpr double kExpensiveNs = 1500;
  if (build.bare_call_ns < kExpensiveNs) return {};
  const int64_t calls = build.totals.count(Counter::syscalls);
  RuleResult result{
      fmt::format("A call that does nothing takes {} on this host", human_seconds(build.bare_call_ns / 1e9))};
  if (calls > 0)
    result.contributors.add(counted(calls, "call"), Nanos(static_cast<int64_t>(build.bare_call_ns) * calls));
  // A filter or an audit rule can charge a real call more than an empty one.
  result.ceiling = result.contributors.cpu() + kernel_time(build.totals).value_or(Nanos());
  return result;
}

}  // namespace

Rule syscall_floor_rule() {
  return {
      .name = "syscall-floor",
      .needs = Needs::timed_calls,
      .fix =
          "Look for audit rules (auditctl -l), a long seccomp filter, page-table isolation, or "
          "another tracer.",
      .find = find_syscall_floor,
  };
}

}  // namespace ktrace::analyze
