// The list of experiments. Each has a file in experiments/.
#pragma once

#include "bench/results.h"

namespace ktrace::bench {

// What an experiment has measured, for its answer.
struct Evidence {
  std::span<Result> results;
  const Meta& meta;

  // The row must exist.
  [[nodiscard]] Result& row(std::string_view name) const;

  // Each throws Error if that row was skipped.
  [[nodiscard]] double median(std::string_view name) const;
  [[nodiscard]] std::string figure(std::string_view name) const;  // With its unit.
  [[nodiscard]] std::string ratio(std::string_view over, std::string_view under) const;
};

struct Experiment {
  std::string_view name, question;
  Plan plan;
  std::string (*answer)(const Evidence&) = nullptr;  // One sentence. It may also fill in a row.
};

// Throws if `recording` is given, and will not do.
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
