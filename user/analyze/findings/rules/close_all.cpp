#include "analyze/findings/rule.h"
#include "analyze/findings/trials.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

RuleResult find_close_all(const BuildProfile& build) {
  constexpr int64_t kMinErrors = 1000;
  RuleResult result{"close is called on descriptors that are not open"};
  for (const auto& [name, tool] : build.tools) {
    const CallCount closes = tool.use_of("close").count;
    if (closes.errors < kMinErrors || closes.errors < closes.calls * 3 / 4) continue;
    result.add_tool(name, tool, human_count(closes.errors) + " failed", closes.cpu);
  }
  result.trial = wrapper_trial({"prlimit", "--nofile=1024"});
  return result;
}

}  // namespace

Rule close_all_rule() {
  return {
      .name = "close-all",
      .needs = Needs::timed_calls,
      .fix = "Use close_range, or lower the limit on descriptors (ulimit -n) for the build.",
      .find = find_close_all,
  };
}

}  // namespace ktrace::analyze
