#include "analyze/findings/tool_evidence.h"

#include <fmt/format.h>

#include "analyze/findings/contributors.h"
#include "base/path.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

std::string missed_dirs_evidence(const BuildProfile& build, const ToolUse& tool) {
  std::string worst;
  int64_t most = 0, dirs = 0;
  build.blame(kDirsOfTools).for_each([&](const BlameSum& dir) {
    if (dir.tool != tool.recorded_as || dir.sums.misses == 0) return;
    ++dirs;
    if (dir.sums.misses <= most) return;
    most = dir.sums.misses;
    worst = dir.name;
  });
  if (dirs == 0) return "";
  return dirs == 1 ? " in " + excerpt(worst)
                   : fmt::format(" in {} directories, most in {}", human_count(dirs), excerpt(worst));
}

}  // namespace

const CauseInfo& largest_cause(const ToolUse& tool) {
  return *std::ranges::max_element(kCauses, {},
                                   [&](const CauseInfo& each) { return tool.totals.time(each.counter); });
}

std::string cause_evidence(const BuildProfile& build, const ToolUse& tool, const CauseInfo& cause) {
  std::string text(cause.label);
  if (cause.cause == Cause::fault) {
    const auto mapping = std::ranges::find(build.mappings, tool.recorded_as, &MappingFaults::tool);
    if (mapping != build.mappings.end() && mapping->samples > 0)
      text += ", most in " + excerpt(mapping->mapping);
    return text;
  }
  const auto call = std::ranges::max_element(tool.calls, {}, [&](const auto& each) {
    return std::tuple(each.first->cause == cause.cause, each.second.count.cpu,
                      std::string_view(each.first->name));
  });
  if (call == tool.calls.end() || call->first->cause != cause.cause || call->second.count.calls == 0 ||
      cause.cause == Cause::exit)
    return text;
  const CallCount& count = call->second.count;
  text += ", most in " + counted(count.calls, call->first->name + " call");
  if (count.errors * 4 < count.calls) return text;
  text += fmt::format(", of which {} failed", human_count(count.errors));
  return cause.cause == Cause::lookup ? text + missed_dirs_evidence(build, tool) : text;
}

std::string recipe_text(const BuildProfile& build, const Job& job) {
  const std::string_view dir =
      build.graph != nullptr ? path_below(build.graph->recording->run().cwd, job.dir) : job.dir;
  return excerpt(job.name) + (dir.empty() || dir == "." ? "" : " (in " + excerpt(dir) + ")");
}

std::string runs_evidence(const BuildProfile& build, const ToolUse& tool) {
  std::string runs = counted(tool.runs(), "run");
  if (tool.job == nullptr || !tool.job->is_named() || tool.job->is_builder()) return runs;
  return runs + (tool.runs() > 1 ? ", the longest for " : ", for ") + recipe_text(build, *tool.job);
}

}  // namespace ktrace::analyze
