#include <fmt/format.h>

#include <functional>
#include <map>

#include "analyze/findings/header_costs.h"
#include "analyze/findings/rule.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

// The words that decide what is compiled, but for those that only make code fit for a shared library.
std::optional<std::string> flags_of(const Invocation& invocation) {
  const auto argv = invocation.whole_argv();
  if (!argv) return std::nullopt;
  std::string flags;
  bool relative = false;
  for (size_t at = 0; at < argv->size(); ++at) {
    const std::string& word = (*argv)[at];
    if (has_word("-o -MF -MT -MQ", word)) {
      ++at;
    } else if (!has_word("-fPIC -fpic -fPIE -fpie -DPIC -MD -MMD -MP", word) && !word.ends_with("_EXPORTS") &&
               !word.starts_with("-Wp,-M") && word != invocation.compile.name &&
               word != "-o" + invocation.compile.output) {
      flags += word + '\0';
      relative |= word.starts_with('@') || (has_word("-I -i", word.substr(0, 2)) && !word.starts_with("-I/"));
    }
  }
  return relative ? flags + invocation.cwd : flags;
}

// A compile that writes the same output again may be of a source that has changed meanwhile.
void add_repeats(RuleResult& result, const std::string& source,
                 const std::vector<const Invocation*>& compiles,
                 const std::function<uint64_t(const Invocation&)>& headers_of, int64_t& sources) {
  std::map<std::pair<std::string, uint64_t>, std::map<std::string, const Invocation*>> by_flags;
  for (const Invocation* compile : compiles) {
    if (const auto flags = flags_of(*compile))
      by_flags[{*flags, headers_of(*compile)}].try_emplace(
          absolute_path(compile->cwd, compile->compile.output), compile);
  }
  for (const auto& [flags, alike] : by_flags) {
    if (alike.size() < 2) continue;
    Usage all, cheapest = alike.begin()->second->all;
    for (const auto& [output, compile] : alike) {
      all += compile->all;
      if (compile->all.cpu < cheapest.cpu) cheapest = compile->all;
    }
    result.contributors.add(fmt::format("{}: {} times, as {} and {}", excerpt(base_name(source)),
                                        alike.size(), excerpt(alike.begin()->second->compile.output),
                                        excerpt(alike.rbegin()->second->compile.output)),
                            all.cpu - all.cpu / std::ssize(alike));
    // Each also has a recipe round it.
    result.ceiling += all.ceiling - cheapest.cpu + kMaxRecipeOverhead * std::ssize(alike);
    ++sources;
  }
}

RuleResult find_compiled_twice(const BuildProfile& build) {
  std::map<std::tuple<const store::Recording*, Id, std::string>, std::vector<const Invocation*>> by_source;
  for (const Invocation& each : build.invocations) {
    if (each.compile.kind == "compile" && each.linker.empty() && each.compile.name != "-")
      by_source[{each.recording, each.package, absolute_path(each.cwd, each.compile.name)}].push_back(&each);
  }
  RuleResult result;
  int64_t sources = 0;
  std::vector<uint64_t> hashes;
  const auto headers_of = [&](const Invocation& each) -> uint64_t {
    if (build.graph == nullptr) return 0;
    if (hashes.empty()) hashes = hashes_of_headers(*build.graph);
    return hashes[build.graph->node_of(each.compile.job)];
  };
  for (const auto& [key, compiles] : by_source) {
    if (compiles.size() > 1) add_repeats(result, compiles[0]->compile.name, compiles, headers_of, sources);
  }
  result.summary = counted(sources, "source is", "sources are") +
                   " compiled more than once with the same flags, or with only -fPIC to tell them apart";
  return result;
}

}  // namespace

Rule compiled_twice_rule() {
  return {
      .name = "compiled-twice",
      .needs = Needs::every_command,
      .fix =
          "Compile each once, with -fPIC if a shared library needs it, and link that object into every "
          "target. In CMake, use an OBJECT library; in Meson, both_libraries or a static_library. A static "
          "library then holds position-independent code. It is safe only if no header and no variable of the "
          "environment differs between the compiles.",
      .find = find_compiled_twice,
  };
}

}  // namespace ktrace::analyze
