#include "analyze/diff/diff.h"

#include <algorithm>
#include <utility>

#include "analyze/diff/both_sides.h"
#include "analyze/diff/change.h"
#include "analyze/diff/gates.h"
#include "analyze/diff/row_changes.h"
#include "analyze/views.h"
#include "analyze/views/groupings.h"

namespace ktrace::analyze {
namespace {

// A view with many figures shows people the change in these. One with few shows what its report does.
constexpr std::array kBriefChanges = {Figure::processes, Figure::cpu_s,    Figure::stat,
                                      Figure::open,      Figure::lookup_s, Figure::kernel_s};
constexpr std::array kShownTotals = {Figure::wall_s, Figure::cpu_s,    Figure::kernel_s,    Figure::lookup_s,
                                     Figure::io_s,   Figure::memory_s, Figure::fault_s,     Figure::spawn_s,
                                     Figure::exit_s, Figure::other_s,  Figure::processes,   Figure::syscalls,
                                     Figure::stat,   Figure::open,     Figure::minor_faults};

// All that `diff` needs of one build, from one pass over its images.
struct Build {
  CostResult view;
  BuildTotals totals;
  RootFinder roots;
};

Build read_build(const store::Recordings& recordings, const Query& query) {
  Build build;
  const auto packages = std::make_shared<ImageSums>(recordings, group_by_package());
  const ViewInput input{recordings, query, [&](const ScannedImage& scanned) {
                          packages->add(scanned);
                          build.roots.add(scanned);
                        }};
  build.view = cost_report(input);
  build.totals = build_totals(input, packages);
  return build;
}

MatchSide match_side_of(const Build& build) {
  const CostResult& view = build.view;
  return {view.rows->size(), [&view](size_t place) { return view.rows->labels((*view.order)[place]).name; },
          [&build](bool of_compiles) { return build.roots.roots(of_compiles); }};
}

void choose_columns(Diff& diff, const CostResult& view) {
  const std::vector<CostColumn> columns = view.rows->columns();
  const bool has_all_metrics = columns.size() > kMetricCount;
  for (size_t at = 0; at < columns.size(); ++at) {
    const Column& column = view.table.columns[at];
    if (const auto* part = std::get_if<NamePart>(&columns[at].holds)) diff.names.push_back({column, *part});
    const auto* figure = std::get_if<Figure>(&columns[at].holds);
    if (figure == nullptr || column.unit == Unit::id) continue;
    diff.figures.push_back(
        {*figure, has_all_metrics ? std::ranges::count(kBriefChanges, *figure) > 0 : column.brief});
  }
}

// The warnings and losses of both builds, with the new build's times.
Meta joined_meta(const Meta& before, const Meta& after) {
  Meta meta = after;
  meta.warnings.clear();
  meta.named_share.reset();
  for (const auto& [label, side] : {std::pair{"old", &before}, {"new", &after}}) {
    for (Warning warning : side->warnings) {
      warning.label = label + (warning.label.empty() ? "" : ": " + warning.label);
      meta.warnings.push_back(std::move(warning));
    }
    if (has_failed(*side)) meta.warnings.push_back({.kind = Warning::Kind::build_failed, .label = label});
  }
  meta.recordings.insert(meta.recordings.begin(), before.recordings.begin(), before.recordings.end());
  meta.complete &= before.complete;
  meta.lost += before.lost;
  for (const auto& [reason, events] : before.losses) meta.losses[reason] += events;
  return meta;
}

void compare_rows(Diff& diff, const Build& before, const Build& after) {
  Matches matches = match_rows({match_side_of(before), match_side_of(after)});
  const auto rows = std::make_shared<RowChanges>(before.view, after.view, std::move(matches), diff.figures);
  diff.size = rows->size();
  diff.rows_that_differ = rows->rows_that_differ();
  diff.row = [rows](size_t rank) { return rows->row(rank); };
  diff.change_from = [rows](size_t rank) { return rows->change_from(rank); };
}

void compare_totals(Diff& diff, const BuildTotals& before, const BuildTotals& after) {
  const bool of_paths = std::ranges::count(diff.figures, Figure::misses, &Diff::FigureColumn::figure) > 0;
  diff.mismatch = find_mismatch(before, after,
                                [&](Loss loss) { return of_paths || loss_scope(loss) != LossScope::paths; });
  const std::vector<Run>&old_runs = before.meta.recordings, &new_runs = after.meta.recordings;
  diff.naming_rules_differ =
      !old_runs.empty() && !new_runs.empty() && old_runs[0].rules_version != new_runs[0].rules_version;
  diff.before = before.figures;
  diff.after = after.figures;
  const Change change(before.figures, after.figures, kTotalNoise);
  for (const Figure figure : kShownTotals) {
    if (before.figures.has(figure) && after.figures.has(figure))
      diff.totals.push_back({figure, change.moved(figure) ? ChangeStatus::changed : ChangeStatus::same});
  }
  diff.explanation = change.explain();
}

}  // namespace

Diff diff(const store::Recordings& old_ones, const store::Recordings& new_ones, const Query& query,
          std::span<const Gate> gates) {
  const auto [before, after] =
      on_both_sides([&](size_t side) { return read_build(side == 0 ? old_ones : new_ones, query); });
  Diff result;
  result.view = view_named(query.view).name;
  result.meta = joined_meta(before.view.table.meta, after.view.table.meta);
  if (new_ones.size() == 1 && !new_ones[0]->run().is_live()) result.home = new_ones[0]->run().cwd;
  choose_columns(result, before.view);
  compare_rows(result, before, after);
  compare_totals(result, before.totals, after.totals);
  for (const Gate& gate : gates) result.gates.push_back(judge(gate, before.totals, after.totals));
  return result;
}

}  // namespace ktrace::analyze
