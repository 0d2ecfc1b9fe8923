// Tells a change from noise, and finds its cause.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "model/diff.h"

namespace ktrace::analyze {

// A time must move by this much, and also by a share of the longer of the two. On a shared host one recipe's
// time can double from one run to the next, and a whole build's varies less.
inline constexpr double kNoiseSeconds = 0.1;
inline constexpr double kRowNoise = 0.5, kTotalNoise = 0.3;
// Where a package's own spread is known, a smaller share will do.
inline constexpr double kNoiseBesideSpread = 0.15;

// How far a figure may move by chance.
struct Noise {
  double time_share = kTotalNoise;
  Figures spread{};  // What other runs of the same package have shown, if there are enough.
};

class Change {
 public:
  // All three must outlive this object.
  Change(const Figures& before, const Figures& after, const Noise& noise)
      : before_(before), after_(after), noise_(noise) {}

  // Whether the figure changed by more than noise, and than the errors of estimates. False if either side
  // lacks it.
  [[nodiscard]] bool moved(Figure figure) const;

  // The largest part of the change in CPU time. Where that is within the noise the counts decide, since they
  // hardly move by chance. Nothing if they are within the noise too.
  [[nodiscard]] std::optional<Explanation> explain() const;
  // The cause of the change in one figure.
  [[nodiscard]] std::optional<ChangeCause> cause_of(Figure figure) const;

 private:
  using FigureList = std::span<const Figure>;

  struct Sums {
    double before = 0, after = 0;

    [[nodiscard]] double rise() const { return after - before; }
    [[nodiscard]] double share() const { return std::abs(rise()) / std::max({before, after, 1e-9}); }
  };

  // A part of the CPU time: user time, system time, or one cause of kernel time.
  struct TimePart {
    ChangeCause cause;
    Figure figure;
  };

  // An explanation, and the counts that point to it.
  struct CountedCause {
    Explanation explanation;
    Sums counts;
  };

  // A figure that either side lacks counts as 0.
  [[nodiscard]] Sums sums(Figure figure) const;
  [[nodiscard]] Sums sums(FigureList figures) const;
  // The evidence is those of the figures that changed.
  [[nodiscard]] Explanation explanation(ChangeCause cause, std::initializer_list<FigureList> lists) const;
  // The part that moved furthest in the direction that `whole` did. Nothing if none did.
  [[nodiscard]] std::optional<TimePart> largest_part(Figure whole) const;
  [[nodiscard]] bool grew_with_processes(Figure figure) const;
  [[nodiscard]] bool user_time_kept_pace(const CountedCause& counted) const;
  [[nodiscard]] Explanation explain(const TimePart& part) const;
  [[nodiscard]] std::optional<CountedCause> explain_by_counts() const;
  [[nodiscard]] std::optional<CountedCause> explain_by_calls() const;

  const Figures &before_, &after_;
  const Noise& noise_;
};

}  // namespace ktrace::analyze
