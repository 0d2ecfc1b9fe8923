#include "analyze/findings/rule.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

RuleResult find_fsync(const BuildProfile& build) {
  RuleResult result{{}, "The build waits for its writes to reach the disk"};
  for (const auto& [name, tool] : build.tools) {
    const CallCount syncs = tool.use_of("fsync fdatasync sync syncfs sync_file_range msync").count;
    if (syncs.calls > 0)
      result.contributors.add(excerpt(name) + ": " + counted(syncs.calls, "sync call"), syncs.cpu,
                              syncs.wait);
  }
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
