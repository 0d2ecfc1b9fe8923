#include "analyze/findings/largest_costs.h"

#include <fmt/format.h>

#include "analyze/findings/contributors.h"
#include "analyze/findings/tool_evidence.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

constexpr size_t kMostTools = 5;
constexpr double kSmallestShare = 0.02;

std::string tool_explanation(const BuildProfile& build, const ToolUse& tool) {
  std::string text = runs_evidence(build, tool);
  if (const auto kernel = kernel_time(tool.totals); kernel > Nanos()) {
    text += fmt::format("; {} in the kernel, led by {}", share_of(std::min(*kernel, tool.cpu()), tool.cpu()),
                        cause_evidence(build, tool, largest_cause(tool)));
  }
  return text;
}

}  // namespace

std::vector<LargeCost> largest_costs(const BuildProfile& build) {
  std::vector<LargeCost> costs;
  const auto add = [&](std::string name, Clock clock, Nanos time, const auto& explain) {
    const double share = to_seconds(time) / to_seconds(clock == Clock::cpu ? build.cpu() : build.wall);
    if (share >= kSmallestShare)
      costs.push_back({std::move(name), clock, to_seconds(time), share, explain()});
  };
  std::vector<const std::pair<const std::string, ToolUse>*> tools;
  tools.reserve(build.tools.size());
  for (const auto& tool : build.tools) tools.push_back(&tool);
  std::ranges::stable_sort(tools, std::greater(), [](const auto* each) { return each->second.cpu(); });
  for (const auto* tool : std::span(tools).first(std::min(tools.size(), kMostTools)))
    add(tool->first, Clock::cpu, tool->second.cpu(), [&] { return tool_explanation(build, tool->second); });
  if (build.graph == nullptr) return costs;
  const int cores = std::max(build.graph->recording->run().cores, 1);
  const Nanos busy = std::min(build.totals.time(Counter::run_ns) / cores, build.wall);
  add("(busy cores)", Clock::wall, busy,
      [&] { return "the CPU time, shared evenly among " + counted(cores, "core"); });
  add("(idle cores)", Clock::wall, build.wall - busy,
      [] { return std::string("ktrace report --by idle says when"); });
  return costs;
}

}  // namespace ktrace::analyze
