// The rules. Each looks for a pattern that a healthy build does not have, and prices it in seconds.
// To add one, write its function and list it in findings.cpp.
#pragma once

#include "analyze/findings/survey.h"

namespace ktrace::analyze {

// The parts of a build that a rule holds to account.
class Culprits {
 public:
  // `cpu` and `wait` are what it costs; `needed` is the share of that which would stay after a fix.
  void add(std::string description, Nanos cpu, Nanos wait = {}, double needed = 0);

  [[nodiscard]] bool empty() const { return list_.empty(); }
  [[nodiscard]] Nanos cpu() const { return cpu_; }
  [[nodiscard]] Nanos wait() const { return wait_; }
  [[nodiscard]] Nanos cpu_saving() const { return cpu_saving_; }
  [[nodiscard]] Nanos wait_saving() const { return wait_saving_; }

  // The costliest few, each with its cost, and a count of the rest.
  [[nodiscard]] std::string text() const;

 private:
  std::vector<std::pair<Nanos, std::string>> list_;
  Nanos cpu_{}, wait_{}, cpu_saving_{}, wait_saving_{};
};

// A rule that found no culprit has found nothing.
struct Finding {
  Culprits culprits;
  std::string lead;  // Comes before the culprits in the evidence.
};

// Traced text, cut to a length that leaves room for the rest of a sentence.
std::string brief(std::string_view text);

// searches.cpp
Finding include_search(const Survey& survey);
Finding path_search(const Survey& survey);
Finding loader_search(const Survey& survey);
Finding repeated_lookups(const Survey& survey);
Finding slow_filesystem(const Survey& survey);

// processes.cpp
Finding make_implicit_rules(const Survey& survey);
Finding make_shell(const Survey& survey);
Finding process_storm(const Survey& survey);
Finding page_faults(const Survey& survey);

// calls.cpp
Finding allocator_churn(const Survey& survey);
Finding large_fork(const Survey& survey);
Finding close_all(const Survey& survey);
Finding sync_calls(const Survey& survey);
Finding sandbox_setup(const Survey& survey);
Finding syscall_floor(const Survey& survey);

}  // namespace ktrace::analyze
