// Limits the cost of timing minor faults, which in fault-heavy code equals that of all the other probes
// together. The cost is held to a share of the build's CPU time: timing pauses while the budget is overspent,
// and the faults in between are estimated from the last ones that were timed.
#pragma once

#include <algorithm>

namespace ktrace::capture {

class FaultBudget {
 public:
  void charge(double cpu_ns, double spent_ns) {
    credit_ns_ = std::clamp(credit_ns_ + cpu_ns * kShare - spent_ns, -kMaxDebtNs, kMaxCreditNs);
  }

  [[nodiscard]] bool allows_timing() const { return credit_ns_ > 0; }

 private:
  static constexpr double kShare = 0.006;
  static constexpr double kMaxCreditNs = 10e6;  // A short build is timed throughout.
  static constexpr double kMaxDebtNs = 5e6;     // One fault-heavy process does not pause timing for long.

  double credit_ns_ = kMaxCreditNs;
};

}  // namespace ktrace::capture
