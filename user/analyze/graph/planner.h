// Simulates a build with many numbers of jobs, to find the best.
#pragma once

#include <algorithm>
#include <map>
#include <set>

#include "analyze/graph/simulation.h"
#include "model/programs.h"

namespace ktrace::analyze {

class Planner {
 public:
  struct Outcome {
    double wall_s = 0;
    std::optional<int64_t> peak_bytes;
    std::optional<bool> fits;
  };

  Planner(const Graph& graph, size_t cores, std::optional<int64_t> memory_bytes)
      : simulation_(graph),
        cores_(cores),
        memory_bytes_(memory_bytes),
        knows_memory_(!graph.memory.empty()),
        fatal_jobs_(graph.recording->run().oom_kills > 0 ? graph.slots : SIZE_MAX),
        recorded_peak_(graph.recording->run().peak_memory_bytes.value_or(0)) {}

  const Outcome& at(size_t jobs) {
    const auto [known, added] = outcomes_.try_emplace(jobs);
    Outcome& outcome = known->second;
    if (!added) return outcome;
    const Schedule schedule = simulation_.run(jobs, cores_);
    outcome.wall_s = schedule.wall();
    if (knows_memory_) outcome.peak_bytes = simulation_.peak_memory(schedule);
    if (knows_memory_ && memory_bytes_) outcome.fits = outcome.peak_bytes <= memory_bytes_;
    if (fatal_jobs_ != SIZE_MAX && outcome.fits == true) {
      // The victim wanted more than it is known to, so nothing is sure to fit.
      constexpr int64_t kPeakError = 10;
      const bool same_limit = *memory_bytes_ <= recorded_peak_ + recorded_peak_ / kPeakError;
      outcome.fits = jobs >= fatal_jobs_ && same_limit ? std::optional(false) : std::nullopt;
    }
    return outcome;
  }

  // The fewest jobs that fit and come near the best time that fits, of those that have been tried.
  [[nodiscard]] std::optional<size_t> best() const {
    const auto found =
        std::ranges::find_if(outcomes_, [this](const auto& each) { return is_good(each.second); });
    return found != outcomes_.end() ? std::optional(found->first) : std::nullopt;
  }

  // Doubles the jobs until that is past the cores and gains nothing more. Then it finds, by halving, the most
  // that fit and the fewest that are as good as any.
  std::set<size_t> spread(size_t recorded_jobs) {
    constexpr size_t kMostJobs = 4096;
    std::set<size_t> shown = {cores_, 2 * cores_};
    if (recorded_jobs > 0 && recorded_jobs < kUnlimitedJobs) shown.insert(recorded_jobs);
    const double fastest = simulation_.run(SIZE_MAX, cores_).wall();
    for (size_t jobs = 1; jobs <= std::max(kMostJobs, 2 * cores_); jobs *= 2) {
      shown.insert(jobs);
      if (jobs >= 2 * cores_ && at(jobs).wall_s <= fastest * kNearBest) break;
    }
    for (const size_t jobs : shown) at(jobs);
    narrow([](const Outcome& outcome) { return outcome.fits == false; });
    narrow([this](const Outcome& outcome) { return is_good(outcome); });
    if (const auto jobs = best()) shown.insert(*jobs);
    return shown;
  }

  [[nodiscard]] double wall_s(size_t jobs, size_t cores) const { return simulation_.run(jobs, cores).wall(); }
  [[nodiscard]] double critical_path_s() const { return simulation_.run_unlimited().wall(); }

 private:
  static constexpr double kNearBest = 1.03;

  [[nodiscard]] bool is_good(const Outcome& outcome) const {
    const auto is_far_better = [&](const auto& other) {
      return other.second.fits != false && other.second.wall_s * kNearBest < outcome.wall_s;
    };
    return outcome.fits != false && std::ranges::none_of(outcomes_, is_far_better);
  }

  // Tries numbers of jobs until the first that passes the test has a neighbour below it that has been tried.
  void narrow(const auto& test) {
    while (true) {
      const auto first = std::ranges::find_if(outcomes_, [&](const auto& each) { return test(each.second); });
      if (first == outcomes_.begin() || first == outcomes_.end() ||
          std::prev(first)->first + 1 == first->first)
        return;
      at((std::prev(first)->first + first->first) / 2);
    }
  }

  Simulation simulation_;
  size_t cores_;
  std::optional<int64_t> memory_bytes_;
  bool knows_memory_;
  size_t fatal_jobs_;  // The build ran out of memory with so many.
  int64_t recorded_peak_;
  std::map<size_t, Outcome> outcomes_;
};

// What the recorded build had to fit in. A limit that killed it may have been set within it.
inline std::optional<int64_t> memory_limit_of(const Run& run) {
  return run.oom_kills > 0 ? std::min(run.memory_bytes, run.peak_memory_bytes) : run.memory_bytes;
}

// Whether ptrace stopped the build at its system calls. The graph takes those stops for sleep.
inline bool stopped_at_calls(const Run& run) {
  return run.source == SourceKind::ptrace && run.measured.has(Measure::lookup_counts);
}

}  // namespace ktrace::analyze
