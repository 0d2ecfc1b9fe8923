#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "analyze/findings/header_costs.h"
#include "analyze/findings/rule.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

// Any C++ source spends most of its time on the standard library, so a few small ones are no finding.
bool is_unusual(const HeaderCost& header) {
  constexpr int64_t kManyReaders = 8, kManyBytes = 1792 << 10;
  return header.each >= 100ms &&
         (header.readers >= kManyReaders || header.bytes >= kManyBytes || header.each >= 1s);
}

// The groups overlap, so only the costliest is given.
RuleResult find_costly_header(const BuildProfile& build) {
  constexpr int64_t kMinReaders = 4;
  std::vector<HeaderCost> headers = header_costs(build, kMinReaders);
  std::erase_if(headers, std::not_fn(is_unusual));
  const auto repeated = [](const HeaderCost& each) { return each.each * (each.readers - 1); };
  const auto worst = std::ranges::max_element(headers, {}, repeated);
  if (worst == headers.end() || repeated(*worst) * 3 < build.cpu()) return {};
  std::vector<std::string> names;
  for (const std::string& path : worst->largest)
    names.push_back(excerpt(path_below(build.graph->recording->run().cwd, path)));
  RuleResult result{fmt::format("{} compiles each parse the same {} of headers, such as {}",
                                human_count(worst->readers), human_bytes(worst->bytes),
                                base_name(names.at(0)))};
  result.contributors.add(
      fmt::format("{}, among them {}, at an estimated {} a compile", counted(worst->files, "header"),
                  join(names, ", "), human_time(worst->each)),
      repeated(*worst));
  result.ceiling = worst->ceiling;
  return result;
}

}  // namespace

Rule costly_header_rule() {
  return {
      .name = "costly-header",
      .needs = Needs::graph_and_files,
      .fix =
          "Include it only where it is needed, or precompile it: target_precompile_headers in CMake, and "
          "cpp_pch in Meson. A unity build parses it once for many sources. ktrace report --by file lists "
          "the headers by their readers.",
      .find = find_costly_header,
  };
}

}  // namespace ktrace::analyze
