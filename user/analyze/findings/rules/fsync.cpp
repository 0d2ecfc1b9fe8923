#include "analyze/findings/rule.h"
#include "analyze/findings/trials.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

RuleResult find_fsync(const BuildProfile& build) {
  RuleResult result{"The build waits for its writes to reach the disk"};
  for (const auto& [name, tool] : build.tools) {
    const CallCount syncs = tool.use_of("fsync fdatasync sync syncfs sync_file_range msync").count;
    if (syncs.calls == 0) continue;
    // A file that is never flushed may also be cheaper to write and to remove.
    result.contributors.add(excerpt(name) + ": " + counted(syncs.calls, "sync call"), syncs.cpu, syncs.wait);
    result.ceiling +=
        tool.totals.time(Counter::io_ns) + tool.totals.time(Counter::overhead_ns) + syncs.cpu + syncs.wait;
    result.tools.push_back(name);
  }
  result.trial = wrapper_trial({"eatmydata"});
  return result;
}

}  // namespace

Rule fsync_rule() {
  return {
      .name = "fsync",
      .needs = Needs::timed_calls,
      .fix = "In a tree that can be thrown away, skip them: run the build under eatmydata, or on tmpfs.",
      .find = find_fsync,
  };
}

}  // namespace ktrace::analyze
