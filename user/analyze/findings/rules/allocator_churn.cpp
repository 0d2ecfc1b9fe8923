#include <algorithm>

#include "analyze/findings/rule.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

// Memory that is given back must be faulted in again, so the tool's faults are part of the cost.
RuleResult find_allocator_churn(const BuildProfile& build) {
  constexpr int64_t kMaxUnmapsPerRun = 100;
  RuleResult result{"Memory is mapped and unmapped in a loop"};
  for (const auto& [name, tool] : build.tools) {
    const CallUse unmaps = tool.use_of("munmap");
    // Each thread and each posix_spawn maps a stack.
    const int64_t stacks = tool.use_of("clone clone3").count.calls;
    if (unmaps.count.calls - stacks < kMaxUnmapsPerRun * std::max<int64_t>(unmaps.images, 1)) continue;
    const Nanos mapping = tool.use_of("mmap mmap2 munmap").count.cpu;
    if (mapping * 20 < own_cpu(tool.totals.counters)) continue;
    result.add_tool(name, tool, counted(unmaps.count.calls, "munmap call"),
                    mapping + tool.totals.time(Counter::fault_ns));
  }
  result.trial = Trial{.variables = {"MALLOC_MMAP_THRESHOLD_=33554432", "MALLOC_TRIM_THRESHOLD_=268435456"}};
  return result;
}

}  // namespace

Rule allocator_churn_rule() {
  return {
      .name = "allocator-churn",
      .needs = Needs::timed_calls,
      .fix =
          "Link the tool with an allocator that keeps freed memory, such as mimalloc or jemalloc; "
          "for glibc, raise MALLOC_MMAP_THRESHOLD_.",
      .find = find_allocator_churn,
  };
}

}  // namespace ktrace::analyze
