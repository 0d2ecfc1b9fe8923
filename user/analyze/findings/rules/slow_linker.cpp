#include <fmt/format.h>

#include <algorithm>

#include "analyze/findings/rule.h"
#include "analyze/findings/tool_evidence.h"
#include "analyze/findings/trials.h"
#include "attribute/compilers.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"
#include "model/programs.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

// `ld` may be a link to another linker, which only the files that the build executed show.
bool ld_is_gnu(const BuildProfile& build) {
  if (build.graph == nullptr || !build.graph->recording->run().measured.has(Measure::files)) return true;
  return std::ranges::none_of(build.graph->files.paths(),
                              [](const std::string& path) { return has_word("mold lld", base_name(path)); });
}

std::optional<Trial> linker_trial(const BuildProfile& build) {
  if (auto mold = wrapper_trial({"mold", "-run"})) return mold;
  if (!is_installed("ld.lld")) return std::nullopt;
  if (attribute::is_driver(program_of(build))) return Trial{.arguments = {"-fuse-ld=lld"}};
  if (program_of(build) == "cargo") return Trial{.variables = {"RUSTFLAGS=-Clink-arg=-fuse-ld=lld"}};
  return is_make(program_of(build)) ? std::optional(Trial{.variables = {"LDFLAGS=-fuse-ld=lld"}})
                                    : std::nullopt;
}

RuleResult find_slow_linker(const BuildProfile& build) {
  constexpr auto kSlowLink = 100ms;
  RuleResult result;
  Nanos longest{};
  for (const Invocation& link : build.invocations) {
    if (link.linker.empty() || link.linker.ends_with("lld") || link.linker.ends_with("mold")) continue;
    // Another linker would take over the short links too.
    result.ceiling += link.linking.ceiling;
    if (link.linking.cpu < kSlowLink || link.compile.kind == "probe") continue;
    result.contributors.add(excerpt(link.compile.output.empty() ? link.compile.name : link.compile.output),
                            link.linking.cpu);
    result.tools.push_back(link.linker);
    longest = std::max(longest, link.linking.cpu);
  }
  // A recipe may also run the linker with no compiler round it.
  for (const auto& [name, tool] : build.tools) {
    if (!attribute::is_linker(name) || name.ends_with("lld") || name.ends_with("mold") ||
        tool.other_work.runs == 0)
      continue;
    result.ceiling += tool.other_work.ceiling;
    if (tool.other_work.cpu < kSlowLink * tool.other_work.runs) continue;
    result.contributors.add(excerpt(name) + ": " + runs_evidence(build, tool), tool.other_work.cpu);
    result.tools.push_back(name);
    longest = std::max(longest, tool.longest);
  }
  if (result.contributors.empty() || !ld_is_gnu(build)) return {};
  result.summary = fmt::format("GNU's linker took {}, and {} for its longest link",
                               human_time(result.contributors.cpu()), human_time(longest));
  result.trial = linker_trial(build);
  return result;
}

}  // namespace

Rule slow_linker_rule() {
  return {
      .name = "slow-linker",
      .needs = Needs::every_command,
      .fix =
          "Link with mold or lld: -fuse-ld=mold, -fuse-ld=lld, or mold -run before the whole command. The "
          "linked files will not be the same byte for byte.",
      .find = find_slow_linker,
  };
}

}  // namespace ktrace::analyze
