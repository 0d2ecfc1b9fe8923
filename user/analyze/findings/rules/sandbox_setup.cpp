#include "analyze/findings/rule.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

// Namespaces are made in clone and torn down at exit, so all of such a tool's spawning and exiting counts.
RuleResult find_sandbox_setup(const BuildProfile& build) {
  constexpr int64_t kMinSandboxes = 5;
  RuleResult result{"Sandboxes are set up again and again"};
  for (const auto& [name, tool] : build.tools) {
    const CallUse setup = tool.use_of(
        "unshare setns mount umount2 pivot_root chroot mount_setattr open_tree move_mount fsopen fsconfig "
        "fsmount");
    if (setup.images < kMinSandboxes) continue;
    result.add_tool(
        name, tool, counted(setup.images, "sandbox", "sandboxes"),
        setup.count.cpu + tool.totals.time(Counter::spawn_ns) + tool.totals.time(Counter::exit_ns),
        setup.count.wait + tool.use_of(kExitRow).count.wait);
  }
  return result;
}

}  // namespace

Rule sandbox_setup_rule() {
  return {
      .name = "sandbox-setup",
      .needs = Needs::timed_calls,
      .fix = "Make one sandbox for each phase of the build, not one for each command.",
      .find = find_sandbox_setup,
  };
}

}  // namespace ktrace::analyze
