#include <fmt/format.h>

#include <algorithm>

#include "analyze/findings/rule.h"
#include "analyze/findings/tool_evidence.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

RuleResult find_page_faults(const BuildProfile& build) {
  constexpr int64_t kManyFaults = 10000;
  constexpr auto kLongFaults = 250ms;  // Huge pages make them few.
  RuleResult result{"Page faults take a third or more of a tool's CPU time"};
  for (const auto& [name, tool] : build.tools) {
    const Nanos time = tool.totals.time(Counter::fault_ns);
    const int64_t faults =
        tool.totals.count(Counter::minor_faults) + tool.totals.count(Counter::major_faults);
    const int64_t runs = std::max(tool.runs(), tool.totals.processes);
    if (time == Nanos() || time * 3 < own_cpu(tool.totals.counters)) continue;
    // A compiler that starts up for a small file can spend a third of its time so, and do no wrong.
    const int64_t many = time * 2 >= own_cpu(tool.totals.counters) ? kManyFaults : 4 * kManyFaults;
    if ((faults >= many * runs || time >= kLongFaults * runs) && !build.explained.contains(name)) {
      const std::string where = cause_evidence(build, tool, kCauses[static_cast<size_t>(Cause::fault)]);
      result.add_tool(name, tool,
                      fmt::format("{} {}, in {}", human_count(faults), where, runs_evidence(build, tool)),
                      time);
    }
  }
  result.trial = Trial{.variables = {"GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864"}};
  return result;
}

}  // namespace

Rule page_faults_rule() {
  return {
      .name = "page-faults",
      .needs = Needs::seconds_by_cause,
      .fix =
          "Have the allocator keep its memory (for glibc, MALLOC_TOP_PAD_ and "
          "MALLOC_TRIM_THRESHOLD_). Where memory is plentiful, try huge pages: "
          "GLIBC_TUNABLES=glibc.malloc.hugetlb=1.",
      .find = find_page_faults,
  };
}

}  // namespace ktrace::analyze
