// What changed from one build to another. analyze/diff finds it, and render/diff.cpp words it.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/figures.h"
#include "model/row_name.h"

namespace ktrace::inline model {

enum class ChangeCause : uint8_t {
  // The causes of kernel time, in the order of `Cause`.
  lookups,
  io,
  memory,
  faults,
  spawn,
  exit,
  other,

  user_time,
  system_time,
  system_calls,
  waiting,
};

struct Explanation {
  ChangeCause cause;
  std::vector<Figure> evidence;  // The figures whose change shows it.
};

enum class ChangeStatus : uint8_t { same, changed, added, removed };

struct RowChange {
  RowName name;
  ChangeStatus status = ChangeStatus::same;
  std::optional<ChangeCause> cause;
  Figures before, after, change;
  // Only where a row is a package's typical run.
  std::array<int64_t, 2> runs{};
  std::vector<Figure> evidence{};
};

// Why two builds cannot be compared fairly.
struct Mismatch {
  enum class Kind : uint8_t {
    unfinished,
    events_lost,
    recorded_differently,
    one_failed,
    not_measured,
    within_error,
    windows_missed,
    run_counts_differ,
    thinned,
    nothing_in_common,
    no_sound_run_after,
  };
  struct Method {
    SourceKind source{};
    Detail detail{};

    bool operator==(const Method&) const = default;
  };

  Kind kind;
  bool of_old = false;    // Which build is unfinished, lost events, missed windows or failed.
  Loss loss{};            // For events_lost.
  Method one{}, other{};  // For recorded_differently.
};

// --fail-over KEY=+N%
struct Gate {
  MetricId metric{};
  double percent = 0;
};

enum class Verdict : uint8_t { passed, within_noise, failed, not_judged };

struct GateResult {
  Gate gate;
  Verdict verdict = Verdict::passed;
  std::optional<Mismatch> mismatch{};  // Why it was not judged.
  std::optional<ChangeCause> cause{};  // Of a failure.
  bool may_fail_by_chance = false;     // Its limit is lower than the noise.
  Figures before{}, after{};           // What it was judged on.
  std::string package{};               // Whose those are, if each package was judged by itself.
};

struct Diff {
  struct NameColumn {
    Column column;
    NamePart part;
  };
  struct FigureColumn {
    Figure figure;
    bool brief;  // People are shown its change.
  };
  struct Total {
    Figure figure;
    ChangeStatus status;
  };

  // Of `--split`, whose rows are the typical runs of packages.
  struct Split {
    Nanos time{};  // Since 1970.
    std::array<std::vector<std::string>, 2> only_on_one_side{};
    // These succeeded before, and every run that has ended since failed, or lost events.
    std::vector<std::string> unusable_after{};
    double common_rise = 0;  // The share by which the CPU time of the median package rose.
  };

  std::string_view view;
  std::optional<Split> split;
  // Of the last two runs of one package: its name, when each began, and how many earlier runs gave the
  // spread.
  struct PackageRuns {
    std::string package;
    std::array<Nanos, 2> starts{};
    int64_t runs_of_spread = 0;
    bool totals_only = false;  // One has been thinned past the view that was asked for.
  };
  std::optional<PackageRuns> package_runs;
  Meta meta;         // Of both builds. Its figures are the new build's.
  std::string home;  // Where the new build began, if it is one command.
  std::optional<Mismatch> mismatch;
  bool naming_rules_differ = false;

  // The rows come in order of the size of their change, and those that are the same come last.
  std::vector<NameColumn> names;
  std::vector<FigureColumn> figures;
  size_t size = 0, rows_that_differ = 0;
  std::function<RowChange(size_t)> row;
  // The change in the brief figures, summed over the rows from the given one on. Empty for --split.
  std::function<Figures(size_t)> change_from;

  // Of the whole of each build.
  Figures before, after;
  std::vector<Total> totals;
  std::optional<Explanation> explanation;
  std::vector<GateResult> gates;
};

}  // namespace ktrace::inline model
