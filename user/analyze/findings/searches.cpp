// The rules that read blame.
#include <fmt/format.h>

#include "analyze/findings/rules.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

using Places = std::map<std::string, Blame::Sums>;

// Search directories whose origin is among the words of `origins`; of one tool, or of all.
Places directories(const Survey& survey, std::string_view origins, std::string_view tool = {}) {
  Places places;
  for (const Blame& blame : survey.blames) {
    if (blame.kind == Blame::Kind::dir && has_word(origins, blame.origin) &&
        (tool.empty() || blame.tool == tool))
      places[blame.name] += blame.sums;
  }
  return places;
}

Blame::Sums sum_of(const Places& places) {
  Blame::Sums sum;
  for (const auto& [name, sums] : places) sum += sums;
  return sum;
}

std::string misses_of(const Blame::Sums& sums) { return counted(sums.misses, "miss", "misses"); }

}  // namespace

// Each system header misses in every entry, so a few entries that are all in use are simply the price.
Finding include_search(const Survey& survey) {
  constexpr int64_t kLeastMisses = 200;
  constexpr int64_t kLeastUseless = 5;
  constexpr int64_t kManyEntries = 20;
  const Places entries = directories(survey, "-I -isystem");
  const int64_t useless =
      std::ranges::count_if(entries, [](const auto& entry) { return entry.second.hits == 0; });
  const bool many = std::ssize(entries) >= kManyEntries;
  if (sum_of(entries).misses < kLeastMisses || (useless < kLeastUseless && !many)) return {};
  Finding finding{
      {},
      fmt::format("{} in {} include directories, of which {} never hit", misses_of(sum_of(entries)),
                  human_count(std::ssize(entries)), human_count(useless))};
  for (const auto& [name, sums] : entries) {
    if (sums.misses == 0) continue;
    finding.culprits.add(
        fmt::format("{}: {}{}", brief(name), misses_of(sums), sums.hits == 0 ? " and no hit" : ""),
        sums.miss_cpu, {}, sums.hits == 0 || many ? 0 : 1);
  }
  return finding;
}

Finding path_search(const Survey& survey) {
  constexpr int64_t kLeastMisses = 200;
  constexpr int64_t kMostMissesAnExec = 20;
  constexpr int64_t kLeastSleeps = 10;
  const Places entries = directories(survey, kFromPath);
  const Blame::Sums all = sum_of(entries);
  const bool long_path = all.misses >= std::max(kLeastMisses, kMostMissesAnExec * survey.whole.execs);
  // A cold cache makes a lookup sleep too, but only once for each name.
  const bool slow = all.sleeps >= kLeastSleeps && all.sleeps >= survey.whole.execs / 2;
  if (!long_path && !slow) return {};
  Finding finding{{}, fmt::format("{} in PATH for {}", misses_of(all), counted(survey.whole.execs, "exec"))};
  for (const auto& [name, sums] : entries) {
    if (sums.misses > 0)
      finding.culprits.add(brief(name) + ": " + misses_of(sums), sums.miss_cpu, sums.slept);
  }
  return finding;
}

Finding loader_search(const Survey& survey) {
  constexpr int64_t kLeastMisses = 200;
  constexpr int64_t kMostMissesARun = 50;  // An entry of a library path costs up to twenty.
  constexpr int64_t kLeastRuns = 20;
  constexpr auto kSlowStart = 20ms;
  Places by_tool;
  for (const Blame& blame : survey.blames) {
    if (blame.kind == Blame::Kind::dir && blame.origin == kFromLoader) by_tool[blame.tool] += blame.sums;
  }
  Finding finding{{}, "The dynamic loader is slow to start"};
  for (const auto& [name, tool] : survey.tools) {
    const Blame::Sums& sums = by_tool[name];
    const int64_t runs = tool.totals.execs;
    const Nanos startup = tool.totals.time(Counter::startup_ns);
    const bool searches = sums.misses >= std::max(kLeastMisses, kMostMissesARun * runs) &&
                          (sums.miss_cpu + sums.slept) * 20 >= own_cpu(tool.totals.counters);
    const bool slow =
        runs >= kLeastRuns && startup >= kSlowStart * runs && startup * 2 >= own_cpu(tool.totals.counters);
    if (!searches && !slow) continue;
    std::string text = fmt::format("{}: {}, {}", brief(name), counted(runs, "run"), misses_of(sums));
    const Places dirs = directories(survey, kFromLoader, name);
    const auto worst = std::ranges::max_element(dirs, {}, [](const auto& dir) { return dir.second.misses; });
    if (searches) text += fmt::format(" (most in {})", brief(worst->first));
    finding.culprits.add(text, std::max(startup, sums.miss_cpu), sums.slept);
  }
  return finding;
}

Finding repeated_lookups(const Survey& survey) {
  constexpr int64_t kLeastHits = 1000;
  constexpr int64_t kChecksARun = 16;
  Finding finding{{}, "One process found the same path again and again"};
  int64_t hits = 0;
  for (const Blame& blame : survey.blames) {
    if (blame.kind != Blame::Kind::repeat) continue;
    // A shell or a make checks a program a few times whenever it runs it.
    const auto program = survey.tools.find(std::string(base_name(blame.name)));
    if (program != survey.tools.end() && blame.sums.hits <= kChecksARun * program->second.images) continue;
    hits += blame.sums.hits;
    finding.culprits.add(fmt::format("{} found {} about {} times", brief(blame.tool), brief(blame.name),
                                     human_count(blame.sums.hits)),
                         blame.sums.hit_cpu);
  }
  return hits >= kLeastHits ? finding : Finding{};
}

Finding slow_filesystem(const Survey& survey) {
  constexpr int64_t kLeastSleeps = 10;
  constexpr std::string_view kRemote = "nfs nfs4 cifs smb3 9p virtiofs vboxsf ceph lustre afs";
  std::map<std::pair<std::string, std::string>, Blame::Sums> mounts;
  for (const Blame& blame : survey.blames) {
    if (blame.kind == Blame::Kind::mount) mounts[{blame.name, blame.origin}] += blame.sums;
  }
  Finding finding{{}, "Lookups waited for a filesystem"};
  for (const auto& [mount, sums] : mounts) {
    const auto& [point, type] = mount;
    // On a local disk, a cold cache and a contended directory are no fault of the filesystem's.
    const bool remote = type.starts_with("fuse") || has_word(kRemote, type);
    if (sums.sleeps < kLeastSleeps || (!remote && sums.slept * 4 < survey.wall)) continue;
    finding.culprits.add(fmt::format("{} ({}): {}", brief(point), type.empty() ? "in a sandbox" : brief(type),
                                     counted(sums.sleeps, "lookup")),
                         {}, sums.slept);
  }
  return finding;
}

}  // namespace ktrace::analyze
