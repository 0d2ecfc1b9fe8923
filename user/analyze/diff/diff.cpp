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

Build read_build(const DiffSide& side) {
  Build build;
  const auto packages = std::make_shared<ImageSums>(side.recordings, group_by_package());
  RunEndings endings;
  const ViewInput input{side.recordings, side.query, [&](const ScannedImage& scanned) {
                          packages->add(scanned);
                          endings.add(scanned);
                          // Each run of a package may have a directory of its own.
                          if (scanned.wanted || !side.query.recipe.empty()) build.roots.add(scanned);
                        }};
  build.view = cost_report(input);
  build.totals = build_totals(input, packages, endings);
  Meta& meta = build.view.table.meta;
  if (!side.query.package.empty()) meta.rows_overhead_s = build.totals.figures[Figure::overhead_s];
  if (build.totals.failed) meta.warnings.push_back({Warning::Kind::build_failed});
  if (build.totals.finished) {
    std::erase_if(meta.warnings, [](const Warning& each) { return each.kind == Warning::Kind::unfinished; });
    meta.complete = meta.lost == 0;
  }
  return build;
}

MatchSide match_side_of(const Build& build) {
  const CostResult& view = build.view;
  return {view.rows->size(), [&view](size_t place) { return view.labels(place).name; },
          [&build](bool of_compiles) { return build.roots.roots(of_compiles); }};
}

void choose_columns(Diff& diff, const CostResult& view) {
  const std::vector<CostColumn> columns = view.rows->columns();
  for (size_t at = 0; at < columns.size(); ++at) {
    const Column& column = view.table.columns[at];
    if (const auto* part = std::get_if<NamePart>(&columns[at].holds)) diff.names.push_back({column, *part});
    const auto* figure = std::get_if<Figure>(&columns[at].holds);
    if (figure != nullptr && column.unit != Unit::id) diff.figures.push_back({*figure, column.brief});
  }
  if (columns.size() > kMetricCount) diff.figures = metric_columns();
}

// A warning that several files have is given once.
Warnings joined_warnings(const Meta& before, const Meta& after) {
  Warnings joined;
  for (const auto& [side, meta] : {std::pair{std::string("old"), &before}, {"new", &after}}) {
    for (const Warning& warning : meta->warnings) {
      const auto same = std::ranges::find_if(joined, [&](const Warning& each) {
        return each.kind == warning.kind && each.numbers == warning.numbers && each.words == warning.words;
      });
      if (same != joined.end()) {
        same->label = same->label.starts_with(side) ? side : "both";
      } else {
        joined.emplace_back(warning).label = side + (warning.label.empty() ? "" : ": " + warning.label);
      }
    }
  }
  return joined;
}

// The warnings and losses of both builds, with the new build's times.
Meta joined_meta(const Meta& before, const Meta& after) {
  Meta meta = after;
  meta.warnings = joined_warnings(before, after);
  meta.named_share.reset();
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

void find_differences_in_method(Diff& diff, const BuildTotals& before, const BuildTotals& after) {
  const bool of_paths = std::ranges::count(diff.figures, Figure::misses, &Diff::FigureColumn::figure) > 0;
  diff.mismatch = find_mismatch(before, after,
                                [&](Loss loss) { return of_paths || loss_scope(loss) != LossScope::paths; });
  const std::vector<Run>&old_runs = before.meta.recordings, &new_runs = after.meta.recordings;
  diff.naming_rules_differ =
      !old_runs.empty() && !new_runs.empty() && old_runs[0].rules_version != new_runs[0].rules_version;
}

}  // namespace

std::vector<Diff::FigureColumn> metric_columns() {
  std::vector<Diff::FigureColumn> columns;
  for (const Metric& metric : metrics()) {
    const Figure figure = figure_of(metric.id);
    if (metric.column.unit != Unit::id)
      columns.push_back({figure, std::ranges::count(kBriefChanges, figure) > 0});
  }
  return columns;
}

void compare_totals(Diff& diff, const Noise& noise) {
  const Change change(diff.before, diff.after, noise);
  for (const Figure figure : kShownTotals) {
    if (diff.before.has(figure) && diff.after.has(figure))
      diff.totals.push_back({figure, change.moved(figure) ? ChangeStatus::changed : ChangeStatus::same});
  }
  diff.explanation = change.explain();
}

Diff diff_sides(const std::array<DiffSide, 2>& sides, std::span<const Gate> gates, const Noise& noise) {
  const auto [before, after] = on_both_sides([&](size_t side) { return read_build(sides.at(side)); });
  const store::Recordings& new_ones = sides[1].recordings;
  Diff result;
  result.view = view_named(sides[1].query.view).name;
  result.meta = joined_meta(before.view.table.meta, after.view.table.meta);
  if (new_ones.size() == 1 && !new_ones[0]->run().is_live()) result.home = new_ones[0]->run().cwd;
  choose_columns(result, before.view);
  compare_rows(result, before, after);
  find_differences_in_method(result, before.totals, after.totals);
  result.before = before.totals.figures;
  result.after = after.totals.figures;
  compare_totals(result, noise);
  for (const Gate& gate : gates) result.gates.push_back(judge(gate, before.totals, after.totals, noise));
  return result;
}

}  // namespace ktrace::analyze
