// The types that describe an experiment. Each file in experiments/ returns a Plan: groups of cases, where a
// case is a function that runs one round. Making a plan does no work, so every row is known even if nothing
// can run.
//
// Each group runs in a new process, pinned to one CPU, with its cases' rounds interleaved. A case that cannot
// run here throws Error. A case whose work gave a wrong result throws CheckFailed.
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
#include "bench/context.h"

namespace ktrace::bench {

struct CheckFailed : std::runtime_error {
  using runtime_error::runtime_error;
};

inline void verify(bool holds, const char* otherwise) {
  if (!holds) throw CheckFailed(otherwise);
}

// Returns the result of a system call, or throws "cannot WHAT" if the call failed.
template <typename T>
T or_throw(T result, const char* what) {
  if (result < 0) throw system_error(std::string("cannot ") + what, errno);
  return result;
}

enum class Scale : uint8_t { ns, us, ms, mb_per_s, percent, count, ratio };

// Describes one number that a case measures, which becomes one row of the table.
struct FigureSpec {
  Scale scale = Scale::ns;
  std::optional<double> reference{};        // The reference host's value, in the scale's unit.
  std::string aspect{};                     // Appended to the case's name, if the case has several figures.
  std::optional<double> reference_ratio{};  // Set where only a ratio is known for the reference host.
};

// One timed run of a case, and what the case reports from it.
class Round {
 public:
  Round(BenchContext& bench_context, int64_t times) : context(bench_context), repeats(times) {}

  BenchContext& context;
  const int64_t repeats;  // How often to do the work.

  // Times `work`. Unless the case sets its first figure in `values`, that figure is this time per repeat.
  void time(const auto& work) {
    const Nanos start = monotonic_now();
    work();
    elapsed += monotonic_now() - start;
  }

  // Times `repeats` calls of `step`, which returns whether it succeeded.
  void repeat(const auto& step) {
    bool worked = true;
    time([&] {
      for (int64_t left = repeats; left > 0 && worked; --left) worked = step();
    });
    verify(worked, "a call failed, or gave the wrong result");
  }

  Nanos elapsed{};
  size_t units = 1;                                 // The files, pages or bytes in one repeat.
  std::map<std::string, double> values;             // Figures by aspect. Times are in nanoseconds.
  std::map<std::string, std::string> skip_reasons;  // Why a figure is missing, by aspect.
  std::string note;                                 // Shown under the case's first row.
  bool last = false;  // The figures cannot change, so no more rounds are needed.
};

struct Case {
  std::string name;
  std::vector<FigureSpec> figures;
  std::function<void(Round&)> run;
  bool calibrated = true;  // If false, the case has no warm-up, and does its work once a round.
};

inline Case timed(std::string name, Scale scale, std::optional<double> reference,
                  std::function<void(Round&)> run) {
  return {std::move(name), {{scale, reference}}, std::move(run)};
}

// Cases that are compared: each figure's ratio is to the same aspect of the group's first case.
struct Group {
  std::vector<Case> cases;
  bool own_pid_namespace = false;  // Used only where creating a pid namespace is allowed.
};

using Plan = std::vector<Group>;

// A fixture that several cases share. It is built at its first use. If that throws, every later use throws
// the same exception.
template <typename T>
class LazyFixture {
 public:
  explicit LazyFixture(std::function<T(BenchContext&)> make) : state_(new State{std::move(make), {}, {}}) {}

  T& operator()(Round& round) const {
    if (state_->error) std::rethrow_exception(state_->error);
    try {
      if (!state_->value) state_->value.reset(new T(state_->make(round.context)));
    } catch (const std::exception&) {
      state_->error = std::current_exception();
      throw;
    }
    return *state_->value;
  }

 private:
  struct State {
    std::function<T(BenchContext&)> make;
    std::unique_ptr<T> value;
    std::exception_ptr error;
  };
  std::shared_ptr<State> state_;
};

}  // namespace ktrace::bench
