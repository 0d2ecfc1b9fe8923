// What an experiment is made of. Its file in experiments/ gives a plan: groups of cases, each case a function
// that does one round. Making a plan does no work, so every row is known even if nothing can run.
//
// Each group runs in a new process, pinned to one CPU, with its cases' rounds interleaved. A case that cannot
// run throws Error, and one whose work was not what it claims throws Unproven.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/error.h"
#include "bench/site.h"

namespace ktrace::bench {

struct Unproven : std::runtime_error {
  using runtime_error::runtime_error;
};

inline void prove(bool holds, const char* otherwise) {
  if (!holds) throw Unproven(otherwise);
}

// Passes on the result of a system call, unless it failed.
template <typename T>
T must(T result, const char* what) {
  if (result < 0) throw system_error(std::string("cannot ") + what, errno);
  return result;
}

enum class Scale : uint8_t { ns, us, ms, mb_per_s, percent, count, ratio };

// One row of the table.
struct Figure {
  Scale scale = Scale::ns;
  std::optional<double> reference{};        // In the scale's unit.
  std::string aspect{};                     // Follows the case's name, if that has several figures.
  std::optional<double> reference_ratio{};  // Where the reference is no more than that.
};

class Round {
 public:
  Round(Site& place, int64_t times) : site(place), repeats(times) {}

  Site& site;
  const int64_t repeats;  // How often to do the work.

  // The case's first figure is the time so counted, for each repeat, unless it is given.
  void time(const auto& work) {
    const Nanos start = monotonic_now();
    work();
    elapsed += monotonic_now() - start;
  }

  // Times all the repeats of a step that says whether it worked.
  void repeat(const auto& step) {
    bool worked = true;
    time([&] {
      for (int64_t left = repeats; left > 0 && worked; --left) worked = step();
    });
    prove(worked, "a call failed, or gave the wrong result");
  }

  Nanos elapsed{};
  size_t units = 1;                             // The files, pages or bytes in one repeat.
  std::map<std::string, double> given;          // By aspect. Times are in nanoseconds.
  std::map<std::string, std::string> withheld;  // The reason, by aspect.
  std::string note;                             // Shown under the case's first row.
  bool last = false;  // It read what was already known, so another would be the same.
};

struct Case {
  std::string name;
  std::vector<Figure> figures;
  std::function<void(Round&)> run;
  bool calibrated = true;  // If not, it has no warm-up, and does its work once a round.
};

inline Case timed(std::string name, Scale scale, std::optional<double> reference,
                  std::function<void(Round&)> run) {
  return {std::move(name), {{scale, reference}}, std::move(run)};
}

// A figure's ratio is to the like figure of the group's first case.
struct Group {
  std::vector<Case> cases;
  bool own_pids = false;  // It runs in a pid namespace of its own, where that is allowed.
};

using Plan = std::vector<Group>;

// What cases set up once, and share. It is made when it is first asked for, and so is its refusal.
template <typename T>
class Shared {
 public:
  explicit Shared(std::function<T(Site&)> make) : state_(new State{std::move(make), {}, {}}) {}

  T& operator()(Round& round) const {
    if (state_->refusal) std::rethrow_exception(state_->refusal);
    try {
      if (!state_->value) state_->value.reset(new T(state_->make(round.site)));
    } catch (const std::exception&) {
      state_->refusal = std::current_exception();
      throw;
    }
    return *state_->value;
  }

 private:
  struct State {
    std::function<T(Site&)> make;
    std::unique_ptr<T> value;
    std::exception_ptr refusal;
  };
  std::shared_ptr<State> state_;
};

}  // namespace ktrace::bench
