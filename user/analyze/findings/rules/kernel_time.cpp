#include <fmt/format.h>

#include "analyze/findings/rule.h"
#include "analyze/findings/tool_evidence.h"
#include "base/units.h"
#include "model/programs.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

// What one cause can take in a tool that does no wrong: a share of its CPU time, and more to start and to
// end.
struct UsualCost {
  Cause cause;
  double share;
  std::chrono::microseconds per_run;
};

constexpr auto kUsualCosts = std::to_array<UsualCost>({{Cause::lookup, 0.05, 3ms},
                                                       {Cause::io, 0.15, 4ms},
                                                       {Cause::memory, 0.1, 2ms},
                                                       {Cause::fault, 0.25, 25ms},
                                                       {Cause::spawn, 0.2, 10ms},
                                                       {Cause::exit, 0.15, 8ms},
                                                       {Cause::other, 0.05, 2ms}});

RuleResult find_kernel_time(const BuildProfile& build) {
  constexpr auto kMinCost = 20ms;
  RuleResult result;
  Nanos costliest{};
  for (const auto& [name, tool] : build.tools) {
    if (build.explained.contains(name)) continue;
    const CauseInfo* worst = nullptr;
    Nanos cost{};
    for (const UsualCost& usual : kUsualCosts) {
      const CauseInfo& cause = kCauses.at(static_cast<size_t>(usual.cause));
      const Nanos time = tool.totals.time(cause.counter);
      // To check files that are there is a builder's work.
      if (usual.cause == Cause::lookup && checks_files(name) &&
          tool.totals.counters[Counter::stat_failed].value_or(0) * 2 <
              tool.totals.counters[Counter::stat].value_or(0))
        continue;
      // A builder or a shell starts processes for a living.
      const int64_t starts =
          tool.runs() +
          (usual.cause != Cause::lookup ? tool.use_of("fork vfork clone clone3").count.calls / 8 : 0);
      if (time <= tool.cpu() * usual.share + usual.per_run * starts) continue;
      cost += time;
      if (worst == nullptr || time > tool.totals.time(worst->counter)) worst = &cause;
    }
    if (worst == nullptr || cost < kMinCost || cost * 100 < build.cpu()) continue;
    result.add_tool(name, tool,
                    fmt::format("{}; {}", cause_evidence(build, tool, *worst), runs_evidence(build, tool)),
                    cost);
    if (cost <= costliest) continue;
    costliest = cost;
    result.summary = fmt::format(
        "{} pays the kernel far more for {} than its work calls for: {} of its CPU time", excerpt(name),
        worst->label, share_of(std::min(tool.totals.time(worst->counter), tool.cpu()), tool.cpu()));
  }
  return result;
}

}  // namespace

Rule kernel_time_rule() {
  return {
      .name = "kernel-time",
      .needs = Needs::seconds_by_cause,
      .blame = kDirsOfTools,
      .fix =
          "No rule knows this tool's fix. Find the loop that makes those calls, and have it do more in each, "
          "or remember its answers. ktrace report --by syscall, dir and mapping, with --recipe, show more.",
      .find = find_kernel_time,
  };
}

}  // namespace ktrace::analyze
