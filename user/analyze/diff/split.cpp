// `diff --split`: each package's typical run before a time against its typical run after, judged by how much
// that package's runs vary.
#include <algorithm>
#include <cmath>
#include <limits>

#include "analyze/diff/diff.h"
#include "analyze/diff/gates.h"
#include "analyze/diff/package_runs.h"
#include "analyze/meta.h"
#include "analyze/near_matches.h"
#include "analyze/views.h"
#include "base/statistics.h"

namespace ktrace::analyze {
namespace {

struct SplitPackage {
  std::array<RunGroup, 2> runs;
  RowChange row{};
  Noise noise{};
};

// Only runs that succeeded, and were recorded whole and as the last such run was, can be typical.
std::vector<SplitPackage> split_packages(const PackageRuns& all, Diff& diff) {
  std::vector<SplitPackage> packages;
  std::map<std::string, int64_t> left_out;  // By the reason.
  for (const auto& [name, runs] : all) {
    const auto last = std::ranges::find_if(runs.rbegin(), runs.rend(), &PackageRun::is_sound);
    SplitPackage package;
    for (const PackageRun& run : runs) {
      const char* fault = !run.whole        ? "not recorded from start to end"
                          : run.failed      ? "failed"
                          : run.lost_events ? "events were lost meanwhile"
                          : run.method != last->method
                              ? "recorded with another source or detail than later runs"
                              : nullptr;
      if (fault != nullptr) {
        ++left_out[fault];
      } else {
        package.runs.at(run.start < diff.split->time ? 0 : 1).push_back(&run);
      }
    }
    const auto& [before, after] = package.runs;
    if (before.empty() != after.empty())
      diff.split->only_on_one_side.at(before.empty() ? 1 : 0).push_back(name);
    const auto ended_after = [&](const PackageRun& run) {
      return run.whole && run.start >= diff.split->time;
    };
    if (!before.empty() && after.empty() && std::ranges::any_of(runs, ended_after))
      diff.split->unusable_after.push_back(name);
    if (before.empty() || after.empty()) continue;
    package.row.name.name = name;
    package.row.before = typical_run(before);
    package.row.after = typical_run(after);
    package.row.runs = {std::ssize(before), std::ssize(after)};
    packages.push_back(std::move(package));
  }
  for (const auto& [fault, runs] : left_out)
    diff.meta.warnings.push_back({Warning::Kind::runs_not_whole, {runs}, {fault}});
  return packages;
}

// The share by which a figure rose for the median package. That is the host's doing, or that of a tool which
// all use, and no one package's. 0 if there are too few packages to tell.
double common_rise(const std::vector<SplitPackage>& packages, Figure figure) {
  constexpr size_t kLeastPackages = 5;
  std::vector<double> rises;
  for (const SplitPackage& package : packages) {
    const auto before = package.row.before[figure], after = package.row.after[figure];
    if (before > 0 && after) rises.push_back(*after / *before - 1);
  }
  return rises.size() >= kLeastPackages ? median_of(rises) : 0;
}

// True if the middle halves of the two sides' values overlap, as they do where a package has two kinds of
// run.
bool sides_overlap(const SplitPackage& package, Figure figure) {
  const auto before = sorted_values(package.runs[0], figure), after = sorted_values(package.runs[1], figure);
  const auto low = [](const std::vector<double>& values) { return values[(values.size() + 1) / 4]; };
  const auto high = [](const std::vector<double>& values) {
    return values[values.size() - 1 - (values.size() + 1) / 4];
  };
  return !before.empty() && !after.empty() && low(before) <= high(after) && low(after) <= high(before);
}

// Takes the step only as far as it leads from the one value to the other.
double moved_towards(double from, double to, double step) {
  return std::clamp(from + step, std::min(from, to), std::max(from, to));
}

void judge_package(SplitPackage& package, const Figures& common_rises) {
  constexpr double kMostCommonRise = 0.5;  // Past this, each package is named all the same.
  RowChange& row = package.row;
  const bool has_spread = std::min(package.runs[0].size(), package.runs[1].size()) >= kLeastRunsForSpread;
  package.noise = {has_spread ? kNoiseBesideSpread : kTotalNoise, spread_within(package.runs)};
  // The run before, moved towards the one after by as much as the common rise explains.
  Figures expected = row.before;
  for (const Diff::FigureColumn& column : metric_columns()) {
    const Figure figure = column.figure;
    const auto before = row.before[figure], after = row.after[figure];
    if (!before || !after) continue;
    row.change.set(figure, is_count_error(figure) ? *before + *after : *after - *before);
    if (sides_overlap(package, figure))
      package.noise.spread.set(figure, std::numeric_limits<double>::infinity());
    const double common = std::clamp(common_rises[figure].value_or(0),
                                     -kMostCommonRise / (1 + kMostCommonRise), kMostCommonRise);
    expected.set(figure, moved_towards(*before, *after, *before * common));
  }
  // Nor is it the package's doing that a busier host made it queue for a CPU.
  if (const auto before = expected[Figure::wall_s], after = row.after[Figure::wall_s]; before && after) {
    expected.set(Figure::wall_s, moved_towards(*before, *after, row.change[Figure::queue_s].value_or(0)));
  }
  if (const auto explanation = Change(expected, row.after, package.noise).explain()) {
    row.status = ChangeStatus::changed;
    row.cause = explanation->cause;
    row.evidence = explanation->evidence;
  }
}

// Each package is judged by itself, and the worst result stands.
GateResult judge_packages(const Gate& gate, const std::vector<SplitPackage>& packages,
                          const Diff::Split& split) {
  const Figure figure = figure_of(gate.metric);
  const auto badness = [&](const GateResult& result) {
    constexpr std::array kOrder = {Verdict::passed, Verdict::within_noise, Verdict::not_judged,
                                   Verdict::failed};
    return std::pair(std::ranges::find(kOrder, result.verdict) - kOrder.begin(),
                     result.after[figure].value_or(0) / std::max(result.before[figure].value_or(0), 1e-9));
  };
  std::optional<GateResult> worst;
  if (!split.unusable_after.empty()) {
    worst = {.gate = gate,
             .verdict = Verdict::not_judged,
             .mismatch = Mismatch{Mismatch::Kind::no_sound_run_after},
             .package = split.unusable_after[0]};
  }
  for (const SplitPackage& package : packages) {
    GateResult result = judge(gate, package.row.before, package.row.after, package.noise);
    result.package = package.row.name.name;
    if (!worst || badness(result) > badness(*worst)) worst = std::move(result);
  }
  return worst.value_or(GateResult{gate, Verdict::not_judged, Mismatch{Mismatch::Kind::nothing_in_common}});
}

std::optional<Mismatch> why_not_comparable(const store::Recordings& recordings, const Query& query) {
  if (recordings.lacks_files || !std::ranges::all_of(recordings, &store::Recording::has_all_segments))
    return Mismatch{Mismatch::Kind::unfinished};
  return lacks_wanted_work(recordings, query) ? std::optional(Mismatch{Mismatch::Kind::thinned})
                                              : std::nullopt;
}

}  // namespace

Diff diff_split(const store::Recordings& recordings, Nanos time, const Query& query,
                std::span<const Gate> gates) {
  Diff diff;
  diff.view = "package";
  diff.split = {time};
  diff.meta = meta_of(recordings);
  diff.mismatch = why_not_comparable(recordings, query);
  if (!diff.mismatch) {  // Only whole runs are compared, so a segment that is still growing takes nothing
                         // away.
    std::erase_if(diff.meta.warnings, [](const Warning& each) {
      return each.kind == Warning::Kind::unfinished || each.kind == Warning::Kind::period_divides;
    });
    diff.meta.complete = diff.meta.lost == 0;
  }
  std::ranges::move(unmatched_filters(recordings, query), std::back_inserter(diff.meta.warnings));
  diff.names = {{{"name", Unit::text, true}, &RowName::name}};
  diff.figures = metric_columns();

  const PackageRuns runs = package_runs(recordings, query);
  std::vector<SplitPackage> packages = split_packages(runs, diff);
  Figures common_rises;
  for (Diff::FigureColumn& column : diff.figures) {
    column.brief |= column.figure == Figure::wall_s;
    if (is_time(column.figure)) common_rises.set(column.figure, common_rise(packages, column.figure));
  }
  diff.split->common_rise = common_rises[Figure::cpu_s].value_or(0);
  const auto rows = std::make_shared<std::vector<RowChange>>();
  for (SplitPackage& package : packages) {
    judge_package(package, common_rises);
    rows->push_back(package.row);
    for (const Diff::FigureColumn& column : diff.figures) {
      if (!package.row.change.has(column.figure)) continue;
      diff.before.add(column.figure, package.row.before[column.figure].value_or(0));
      diff.after.add(column.figure, package.row.after[column.figure].value_or(0));
    }
  }
  std::ranges::stable_sort(*rows, {}, [](const RowChange& row) {
    return std::pair(row.status == ChangeStatus::same, -row.change[Figure::cpu_s].value_or(0));
  });
  diff.size = rows->size();
  diff.rows_that_differ =
      static_cast<size_t>(std::ranges::count(*rows, ChangeStatus::changed, &RowChange::status));
  diff.row = [rows](size_t rank) { return rows->at(rank); };
  compare_totals(diff, packages.size() == 1 ? packages[0].noise : Noise());
  for (const Gate& gate : gates)
    diff.gates.push_back(diff.mismatch ? GateResult{gate, Verdict::not_judged, diff.mismatch}
                                       : judge_packages(gate, packages, *diff.split));
  return diff;
}

}  // namespace ktrace::analyze
