// Chooses the runs that `diff` sets against each other, so that no run is compared with the sum of several.
#include <algorithm>
#include <cmath>
#include <set>

#include "analyze/diff/diff.h"
#include "analyze/diff/package_runs.h"
#include "analyze/meta.h"
#include "analyze/near_matches.h"
#include "analyze/views.h"
#include "base/text.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

using Sides = std::array<DiffSide, 2>;

void warn_of_runs(DiffSide& side, Warning::Kind kind, size_t runs, std::vector<std::string> words = {}) {
  if (runs > 0) side.recordings.warnings.push_back({kind, {static_cast<int64_t>(runs)}, std::move(words)});
}

// Only if all the recordings are of one wrapped command.
void even_out_recordings(Sides& sides) {
  std::set<std::vector<std::string>> commands;
  for (const DiffSide& side : sides) {
    for (const auto& recording : side.recordings) {
      if (recording->run().is_live()) return;
      commands.insert(recording->run().command);
    }
  }
  const auto kept = std::min(std::ssize(sides[0].recordings), std::ssize(sides[1].recordings));
  if (commands.size() != 1 || kept == 0) return;
  for (DiffSide& side : sides) {
    store::Recordings& recordings = side.recordings;
    warn_of_runs(side, Warning::Kind::runs_left_out, recordings.size() - static_cast<size_t>(kept));
    std::ranges::stable_sort(recordings, {}, [](const auto& each) { return each->run().start; });
    recordings.erase(recordings.begin(), recordings.end() - kept);
  }
}

bool has_package_that_ran_twice(const DiffSide& side) {
  std::set<std::string_view> names;
  for (const auto& recording : side.recordings) {
    for (const auto& [id, package] : recording->packages()) {
      if (!names.insert(package.name).second) return true;
    }
  }
  return false;
}

void even_out_package_runs(Sides& sides) {
  if (std::ranges::none_of(sides, has_package_that_ran_twice)) return;
  std::array<PackageRuns, 2> runs;
  for (size_t at = 0; at < sides.size(); ++at) {
    DiffSide& side = sides.at(at);
    runs.at(at) = package_runs(side.recordings, side.query);
    for (auto& [name, own] : runs.at(at)) {
      if (std::ranges::none_of(own, &PackageRun::whole)) continue;
      std::erase_if(own, [&](const PackageRun& run) {
        return !run.whole && side.query.left_out_runs.insert(run.id).second;
      });
    }
    warn_of_runs(side, Warning::Kind::runs_not_whole, side.query.left_out_runs.size(),
                 {"not recorded from start to end"});
  }
  for (size_t at = 0; at < sides.size(); ++at) {
    size_t earlier = 0;
    for (const auto& [name, own] : runs.at(at)) {
      const auto other = runs.at(1 - at).find(name);
      if (other == runs.at(1 - at).end()) continue;
      for (size_t index = 0; index + other->second.size() < own.size(); ++index, ++earlier)
        sides.at(at).query.left_out_runs.insert(own[index].id);
    }
    warn_of_runs(sides.at(at), Warning::Kind::runs_left_out, earlier);
  }
}

Error no_two_runs(const store::Recordings& recordings, const Query& query, const PackageRuns& runs) {
  if (runs.size() > 1) {
    return Error(query.package + " matches several packages, such as " + runs.begin()->first + " and " +
                     runs.rbegin()->first,
                 "name one, or add --split TIME to compare them all");
  }
  const Warnings unmatched = unmatched_filters(recordings, {.package = query.package});
  const bool has_near_names = !unmatched.empty() && unmatched[0].words.size() > 1;
  const auto finished = runs.empty() ? 0 : std::ranges::count(runs.begin()->second, true, &PackageRun::whole);
  return Error(query.package + " has " + counted(finished, "finished run") + " there, and diff needs two",
               has_near_names ? "did you mean " + join(std::span(unmatched[0].words).subspan(1), ", ") + "?"
                              : "ktrace report --by package lists the runs");
}

// From the last runs before the new one that were recorded as it was.
RunGroup runs_for_spread(const RunGroup& finished) {
  constexpr size_t kMostRuns = 20;
  RunGroup earlier;
  for (auto run = finished.rbegin() + 1; run != finished.rend() && earlier.size() < kMostRuns; ++run) {
    if ((*run)->is_sound() && (*run)->method == finished.back()->method) earlier.push_back(*run);
  }
  return earlier.size() >= kLeastRunsForSpread ? earlier : RunGroup();
}

// Both of two single runs have the spread.
Noise noise_between_two_of(const RunGroup& runs) {
  if (runs.empty()) return {};
  Noise noise{kNoiseBesideSpread, spread_within(std::span(&runs, 1))};
  for (const Diff::FigureColumn& column : metric_columns()) {
    if (const auto spread = noise.spread[column.figure])
      noise.spread.set(column.figure, *spread * std::sqrt(2.0));
  }
  return noise;
}

// A segment in which the run was at work no longer has the rows of that tier.
bool lacks_tier(const store::Recordings& recordings, const PackageRun& run, Tier tier) {
  return std::ranges::any_of(recordings, [&](const auto& recording) {
    return run.id.starts_with(recording->run().id) &&
           std::ranges::any_of(recording->runs(), [&](const Run& file) {
             return file.tier > tier && file.start < run.end && file.start + file.wall > run.start;
           });
  });
}

}  // namespace

Diff diff(const store::Recordings& old_ones, const store::Recordings& new_ones, const Query& query,
          std::span<const Gate> gates) {
  Sides sides = {DiffSide{old_ones, query}, DiffSide{new_ones, query}};
  if (query.package.empty()) even_out_recordings(sides);
  even_out_package_runs(sides);
  return diff_sides(sides, gates);
}

Diff diff_last_runs(const Opener& open, const store::Period& period, const Query& query,
                    std::span<const Gate> gates) {
  const Query by_package{.view = "package", .recipe = query.recipe, .package = query.package};
  const store::Recordings all = open(selection_for(by_package, period));
  const PackageRuns runs = package_runs(all, by_package);
  if (runs.size() != 1) throw no_two_runs(all, query, runs);
  RunGroup finished;
  for (const PackageRun& run : runs.begin()->second) {
    if (run.whole) finished.push_back(&run);
  }
  if (finished.size() < 2) throw no_two_runs(all, query, runs);

  const PackageRun &older = *finished.end()[-2], &newer = *finished.back();
  const Tier tier = selection_for(query, period).tier;
  const bool thinned = lacks_tier(all, older, tier) || lacks_tier(all, newer, tier);
  const bool totals_only = thinned && query.recipe.empty();
  const auto side_of = [&](const PackageRun& run) {
    constexpr std::chrono::milliseconds kMargin(100);
    const Query& used = totals_only ? by_package : query;
    DiffSide side{open(selection_for(used, {run.start - kMargin, run.end + kMargin, true})), used};
    side.query.package = run.id;
    return side;
  };
  Sides sides = {side_of(older), side_of(newer)};
  // A file that is missing since then may have held a later run.
  const store::Recordings since = open(selection_for(by_package, {older.start, period.until, true}));
  if (since.lacks_files || !std::ranges::all_of(since, &store::Recording::has_all_segments)) {
    sides[1].recordings.lacks_files = true;
    sides[1].recordings.warnings = meta_of(since).warnings;
  }
  const RunGroup earlier = runs_for_spread(finished);
  Diff result = diff_sides(sides, gates, noise_between_two_of(earlier));
  // Each run is whole, so the ends of the periods take nothing from it, and nor do the segments beside it.
  std::erase_if(result.meta.warnings, [&](const Warning& each) {
    return each.kind == Warning::Kind::view_has_no_times || (each.kind == Warning::Kind::thinned && !thinned);
  });
  result.package_runs = {runs.begin()->first, {older.start, newer.start}, std::ssize(earlier), totals_only};
  return result;
}

}  // namespace ktrace::analyze
