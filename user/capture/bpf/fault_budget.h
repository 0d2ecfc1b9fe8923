// Timing minor faults costs about as much again as all the other probes, where faults come thickest.
// This holds that cost to a share of the build's CPU time: the timing pauses while it is overspent, and
// the faults in between are priced like the last ones that were timed.
#pragma once

#include <algorithm>

namespace ktrace::capture {

class FaultBudget {
 public:
  void book(double cpu_ns, double spent_ns) {
    credit_ns_ = std::clamp(credit_ns_ + cpu_ns * kShare - spent_ns, -kMostDebtNs, kMostCreditNs);
  }

  [[nodiscard]] bool allows_timing() const { return credit_ns_ > 0; }

 private:
  static constexpr double kShare = 0.006;
  static constexpr double kMostCreditNs = 10e6;  // A short build is timed throughout.
  static constexpr double kMostDebtNs = 5e6;     // One fault-heavy process does not pause it for long.

  double credit_ns_ = kMostCreditNs;
};

}  // namespace ktrace::capture
