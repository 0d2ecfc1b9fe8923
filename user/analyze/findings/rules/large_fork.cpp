#include <fmt/format.h>

#include "analyze/findings/rule.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

RuleResult find_large_fork(const BuildProfile& build) {
  constexpr int64_t kMinForks = 5;
  constexpr auto kSlowFork = 500us;
  constexpr int64_t kLargeBytes = 32 << 20;
  RuleResult result{"A large process copies its page tables at each fork"};
  for (const auto& [name, tool] : build.tools) {
    const CallCount forks = tool.use_of("fork clone clone3").count;
    const int64_t size = tool.totals.count(Counter::max_rss_bytes);
    if (forks.calls < kMinForks || forks.cpu < kSlowFork * forks.calls || size < kLargeBytes) continue;
    // Each child's exec takes the copy apart again, which is known only where it took long.
    result.add_tool(name, tool, fmt::format("{}, at {}", counted(forks.calls, "fork"), human_bytes(size)),
                    forks.cpu + tool.before_exec);
    result.ceiling += forks.cpu;
  }
  return result;
}

}  // namespace

Rule large_fork_rule() {
  return {
      .name = "large-fork",
      .needs = Needs::timed_calls,
      .fix = "Start children with posix_spawn or vfork, or from a small helper process.",
      .find = find_large_fork,
  };
}

}  // namespace ktrace::analyze
