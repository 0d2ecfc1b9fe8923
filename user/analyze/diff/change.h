// Tells a change from noise, and finds its cause.
#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <string>

#include "model/table.h"

namespace ktrace {

// A time must move by this much, and also by a share of the longer of the two. On a shared host one recipe's
// time can double from one run to the next, and a whole build's varies less.
inline constexpr double kNoiseSeconds = 0.1;
inline constexpr double kRowNoise = 0.5, kTotalNoise = 0.3;

// By key. What was not measured is left out.
using Figures = std::map<std::string_view, double>;

class Change {
 public:
  Change(Figures before, Figures after, double time_noise)
      : before_(std::move(before)), after_(std::move(after)), time_noise_(time_noise) {}

  // False if either side lacks it.
  [[nodiscard]] bool moved(std::string_view key) const;

  struct Reason {
    std::string cause, evidence;
  };
  // Nothing if all is within the noise. Counts hardly move by chance, so they are asked before times.
  [[nodiscard]] std::optional<Reason> reason() const;
  // Of the change in one figure.
  [[nodiscard]] std::optional<std::string> cause_of(std::string_view key) const;

 private:
  struct Sums {
    double before = 0, after = 0;

    [[nodiscard]] double rise() const { return after - before; }
    [[nodiscard]] double share() const { return std::abs(rise()) / std::max({before, after, 1e-9}); }
  };

  // Of the keys that spaces part, as far as both sides have them.
  [[nodiscard]] Sums sums(std::string_view keys) const;
  [[nodiscard]] std::string evidence(std::string_view keys) const;
  [[nodiscard]] std::optional<Reason> by_counts() const;
  [[nodiscard]] std::optional<Reason> by_times() const;

  Figures before_, after_;
  double time_noise_;
};

// "from 280 to 1,540 (+450%)"
std::string from_to(std::string_view key, double before, double after);
std::string signed_share(double before, double after);

}  // namespace ktrace
