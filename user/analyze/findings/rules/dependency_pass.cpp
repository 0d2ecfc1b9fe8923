#include <algorithm>
#include <set>

#include "analyze/findings/rule.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

RuleResult find_dependency_pass(const BuildProfile& build) {
  constexpr int64_t kMinRuns = 3;
  std::set<std::string> compiled;
  for (const Invocation& each : build.invocations) {
    if (each.compile.kind == "compile") compiled.insert(absolute_path(each.cwd, each.compile.name));
  }
  RuleResult result;
  int64_t runs = 0;
  for (const Invocation& each : build.invocations) {
    const auto program =
        each.compile.kind == "preprocess" ? each.recording->program(each.program) : std::nullopt;
    if (!program ||
        std::ranges::none_of(program->argv, [](const std::string& word) { return has_word("-M -MM", word); }))
      continue;
    const std::vector<std::string_view> sources = split(each.compile.name, ' ');
    if (std::ranges::none_of(sources, [&](std::string_view source) {
          return compiled.contains(absolute_path(each.cwd, source));
        }))
      continue;
    result.add(excerpt(sources[0]) +
                   (sources.size() > 1 ? " and " + counted(std::ssize(sources) - 1, "other source") : ""),
               each.all);
    result.ceiling += kMaxRecipeOverhead;
    runs += std::ssize(sources);
  }
  if (runs < kMinRuns) return {};
  // make reads all its makefiles again after it has made some.
  result.ceiling += build.ceiling_of_builders();
  result.summary = counted(runs, "source") +
                   " were preprocessed once for their dependencies (-M), and again to be compiled";
  return result;
}

}  // namespace

Rule dependency_pass_rule() {
  return {
      .name = "dependency-pass",
      .needs = Needs::every_command,
      .fix =
          "Drop the rule that makes the dependency files, and add -MMD -MP to the compile, which then writes "
          "them as it goes.",
      .find = find_dependency_pass,
  };
}

}  // namespace ktrace::analyze
