#include <fmt/format.h>

#include "analyze/findings/rule.h"
#include "analyze/findings/tool_evidence.h"
#include "analyze/findings/trials.h"
#include "base/path.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

bool is_large_library(std::string_view path) {
  const std::string_view name = base_name(path);
  return name.find(".so") != name.npos && !name.starts_with("libc.so") && !name.starts_with("ld-");
}

// gcc's wrapper names its own plugin, and binutils then loads no other.
void advise_on_plugin(RuleResult& result, const BuildProfile& build, const std::string& tool) {
  constexpr auto kVariables = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"nm", "NM"}, {"ar", "AR"}, {"ranlib", "RANLIB"}});
  for (const auto& [program, variable] : kVariables) {
    if (tool != program && !tool.ends_with(fmt::format("-{}", program))) continue;
    const std::string wrapper = fmt::format("gcc-{}", program);
    result.fix = fmt::format(
        "{0} loads every plugin in /usr/lib/bfd-plugins, and LLVM's brings libLLVM with it. Use {1}, or {0} "
        "--plugin with gcc's "
        "liblto_plugin.so, or take LLVMgold out of that directory. {0} can then no longer read clang's LTO "
        "objects.",
        program, wrapper);
    if (tool == program && is_installed(wrapper))
      result.trial = make_trial(build, fmt::format("{}={}", variable, wrapper));
  }
}

// A library is paid for in its faults, and again as they are unmapped at the exit.
RuleResult find_library_load(const BuildProfile& build) {
  constexpr int64_t kMinRuns = 10, kMinFaultsPerRun = 300;
  RuleResult result;
  Nanos costliest{};
  for (const auto& [name, tool] : build.tools) {
    if (tool.runs() < kMinRuns || name != tool.recorded_as) continue;
    std::string largest;
    int64_t faults = 0, all_faults = 0;
    double seconds = 0;
    for (const MappingFaults& each : build.mappings) {
      if (each.tool != name) continue;
      all_faults += each.faults;
      if (!is_large_library(each.mapping)) continue;
      if (largest.empty()) largest = each.mapping;
      faults += each.faults;
      seconds += each.seconds.value_or(0);
    }
    if (faults < kMinFaultsPerRun * tool.runs()) continue;
    const Nanos cost = std::chrono::floor<Nanos>(
        std::chrono::duration<double>(seconds) +
        tool.totals.time(Counter::exit_ns) * (static_cast<double>(faults) / static_cast<double>(all_faults)));
    if (cost * 8 < tool.cpu()) continue;
    result.add_tool(name, tool,
                    fmt::format("{} in libraries, most in {}, over {}", counted(faults, "fault"),
                                excerpt(largest), runs_evidence(build, tool)),
                    cost);
    if (cost <= costliest) continue;
    costliest = cost;
    result.summary = fmt::format("{} loads {} on each of {} runs", excerpt(name), excerpt(base_name(largest)),
                                 human_count(tool.runs()));
    result.fix.clear();
    result.trial.reset();
    if (base_name(largest).starts_with("libLLVM")) advise_on_plugin(result, build, name);
  }
  return result;
}

}  // namespace

Rule library_load_rule() {
  return {
      .name = "library-load",
      .needs = Needs::mappings,
      .fix =
          "Run the tool fewer times, with many files each time, or use a build of it that is linked "
          "statically.",
      .find = find_library_load,
  };
}

}  // namespace ktrace::analyze
