// Tells a change from noise, and finds its cause.
#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <string>

#include "model/table.h"

namespace ktrace::analyze {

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
  // The largest part of the change in CPU time. Where that is within the noise the counts decide, since they
  // hardly move by chance. Nothing if they are within the noise too.
  [[nodiscard]] std::optional<Reason> reason() const;
  // Of the change in one figure.
  [[nodiscard]] std::optional<std::string> cause_of(std::string_view key) const;

 private:
  struct Sums {
    double before = 0, after = 0;

    [[nodiscard]] double rise() const { return after - before; }
    [[nodiscard]] double share() const { return std::abs(rise()) / std::max({before, after, 1e-9}); }
  };

  // A part of the CPU time: user time, or one cause of kernel time.
  struct Part {
    std::string_view cause, key;
  };

  // A cause that counts point to.
  struct Counted {
    Reason reason;
    Sums counts;
  };

  // Of the keys that spaces part, as far as both sides have them.
  [[nodiscard]] Sums sums(std::string_view keys) const;
  [[nodiscard]] std::string evidence(std::string_view keys) const;
  // The part that moved furthest in the way that `whole` did. Nothing if none did.
  [[nodiscard]] std::optional<Part> largest_part(std::string_view whole) const;
  [[nodiscard]] bool grew_with_processes(std::string_view key) const;
  [[nodiscard]] bool user_time_kept_pace(const Counted& counted) const;
  [[nodiscard]] Reason reason_for(const Part& part) const;
  [[nodiscard]] std::optional<Counted> by_counts() const;
  [[nodiscard]] std::optional<Counted> by_calls() const;

  Figures before_, after_;
  double time_noise_;
};

// "from 280 to 1,540 (+450%)"
std::string from_to(std::string_view key, double before, double after);
std::string signed_share(double before, double after);

}  // namespace ktrace::analyze
