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

bool is_gnu_linker(std::string_view name) {
  return attribute::is_linker(name) && !name.ends_with("lld") && !name.ends_with("mold") &&
         name != "collect2";
}

RuleResult find_slow_linker(const BuildProfile& build) {
  constexpr auto kSlowLink = 100ms, kManyLinks = 300ms;
  constexpr auto kAnyLink = 50ms;  // A shorter link is mostly the linker's start, which no other does faster.
  RuleResult result;
  Usage short_links;
  int64_t links = 0;
  const auto add = [&](const std::string& linker, const std::string& description, const Usage& usage) {
    if (!is_gnu_linker(linker) || usage.runs == 0) return;
    result.tools.push_back(linker);
    if (usage.cpu < kAnyLink * usage.runs) {
      result.ceiling += usage.ceiling;
      return;
    }
    links += usage.runs;
    if (usage.cpu >= kSlowLink * usage.runs) return result.add(description, usage);
    short_links += usage;
  };
  for (const Invocation& link : build.invocations) {
    if (link.compile.kind != "probe")
      add(link.linker, excerpt(link.compile.output.empty() ? link.compile.name : link.compile.output),
          link.linking);
    // The other linker would take over configure's links too.
    result.ceiling += link.compile.kind == "probe" ? link.linking.ceiling : Nanos();
  }
  // A recipe may also run the linker with no compiler round it.
  for (const auto& [name, tool] : build.tools)
    add(name, excerpt(name) + ": " + runs_evidence(build, tool), tool.other_work);
  if (result.contributors.empty() && (short_links.cpu < kManyLinks || short_links.cpu * 10 < build.cpu()))
    return {};
  // Even the smallest C++ program can take 0.1 s to link.
  if (result.contributors.cpu() + short_links.cpu < kManyLinks &&
      result.contributors.cpu() * 10 < build.cpu())
    return {};
  if (!ld_is_gnu(build)) return {};
  if (short_links.runs > 0) result.add(counted(short_links.runs, "short link"), short_links);
  result.summary = fmt::format("GNU's linker took {} of the CPU time, in {}",
                               share_of(result.contributors.cpu(), build.cpu()), counted(links, "link"));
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
