// The views whose rows are places in the filesystem.
#include <map>

#include "analyze/views.h"

#include "analyze/meta.h"
#include "analyze/sorting.h"

namespace ktrace::analyze {
namespace {

constexpr auto kBlameColumns = std::to_array<Column>({{"name", Unit::text, true},
                                                      {"misses", Unit::count, true},
                                                      {"hits", Unit::count, true},
                                                      {"lookup_s", Unit::seconds, true},
                                                      {"origin", Unit::text, true}});
constexpr auto kBlameOrder = std::to_array<std::string_view>({"lookup_s", "misses"});

Table tabulate(const store::Recordings& recordings, const Query& query, Blame::Kind kind) {
  Table table{query.view, meta_of(recordings), {kBlameColumns.begin(), kBlameColumns.end()}, 0, {}, {}};
  std::map<std::pair<std::string, std::string>, Blame::Sums> places;
  const bool hits_known = std::ranges::any_of(
      recordings, [](const auto& recording) { return recording->run().measured.has(Measure::all_paths); });
  bool timed = false;
  for (const auto& recording : recordings) {
    const Run& run = recording->run();
    timed |= run.measured.has(Measure::call_times);
    const bool all_paths = run.measured.has(Measure::all_paths);
    if (!run.measured.has(Measure::search_dirs)) {
      table.meta.warnings.push_back({Warning::Kind::paths_unseen, {}, {std::string(name_of(run.detail))}});
    } else if (!all_paths && (kind == Blame::Kind::path || hits_known)) {
      table.meta.warnings.push_back({Warning::Kind::hits_unrecorded, {}, {recording->path()}});
    }
    if (recording->is_cut()) table.meta.warnings.push_back({Warning::Kind::view_has_no_times});
    Filter filter(query, *recording);
    recording->for_each_blame([&](const Blame& blame) {
      if (blame.kind != kind || !filter.passes(blame)) return;
      Blame::Sums sums = blame.sums;
      // Without all paths, the hits that findings use are only some of them.
      if (!all_paths) sums = {.misses = sums.misses, .miss_cpu = sums.miss_cpu};
      if (sums.misses + sums.hits > 0) places[{blame.name, blame.origin}] += sums;
    });
  }
  std::vector<Row> rows;
  rows.reserve(places.size());
  for (const auto& [place, sums] : places) {
    rows.push_back({place.first, sums.misses, hits_known ? Value(sums.hits) : Value(),
                    timed ? Value(to_seconds(sums.miss_cpu + sums.hit_cpu)) : Value(),
                    text_or_null(place.second)});
  }
  return table_of(std::move(table), std::move(rows), query, kBlameOrder);
}

}  // namespace

Table by_dir(const store::Recordings& recordings, const Query& query) {
  return tabulate(recordings, query, Blame::Kind::dir);
}
Table by_path(const store::Recordings& recordings, const Query& query) {
  return tabulate(recordings, query, Blame::Kind::path);
}

}  // namespace ktrace::analyze
