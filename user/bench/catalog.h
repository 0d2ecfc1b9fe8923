// The list of experiments. Each has a file in experiments/.
#pragma once

#include "bench/results.h"

namespace ktrace::bench {

// An experiment's results, from which its one-sentence answer is made.
struct Measurements {
  std::span<Result> results;
  const Meta& meta;

  // The row must exist.
  [[nodiscard]] Result& row(std::string_view name) const;

  // These throw Error if the row was skipped.
  [[nodiscard]] double median(std::string_view name) const;
  [[nodiscard]] std::string figure(std::string_view name) const;  // The median, with its unit.
  [[nodiscard]] std::string ratio(std::string_view over, std::string_view under) const;
};

struct Experiment {
  std::string_view name, question;
  Plan plan;
  // Optional. Returns one sentence, and may also fill in a row.
  std::string (*answer)(const Measurements&) = nullptr;
};

// Throws if `recording` is given but cannot be opened.
std::vector<Experiment> experiments(const std::string& recording);

Experiment events_experiment();
Experiment reflink_experiment();
Experiment iter_experiment();
Experiment sqpoll_experiment();
Experiment build_experiment(const std::string& recording);
Experiment pti_experiment();
Experiment floor_experiment();
Experiment fork_tax();
Experiment exec_tax();
Experiment own_usage_tax();
Experiment cgroup_usage_tax();
Experiment liveness_tax();
Experiment signal_tax();
Experiment wakeup_tax();
Experiment lookup_tax();
Experiment confined_open_tax();
Experiment small_copy_tax();
Experiment large_copy_tax();
Experiment ring_tax();
Experiment fresh_memory_tax();
Experiment namespace_tax();
Experiment close_tax();
Experiment thread_tax();
Experiment filters_experiment();
Experiment switch_experiment();
Experiment faults_experiment();
Experiment cache_experiment();

}  // namespace ktrace::bench
