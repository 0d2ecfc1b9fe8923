// Limits the cost of timing minor faults. While their perf event is open, it slows every fault on the host,
// whatever its sampling period. So timing pauses when it has taken more than its share of the busiest CPU's
// time, and the faults in between are estimated from the last ones that were timed.
//
// Each stretch of timing is charged at the recent average cost, and not at its own. Slow faults come thinly,
// so they are cheap to time. They would otherwise earn more timing than fast ones, and the estimate would be
// high.
#pragma once

#include <algorithm>
#include <cmath>

#include "base/clock.h"

namespace ktrace::capture {

class FaultBudget {
 public:
  // `spent_ns` is what timing has cost the busiest CPU in the `elapsed` time since the last call.
  void charge(Nanos elapsed, double spent_ns) {
    const auto elapsed_ns = static_cast<double>(elapsed.count());
    double due_ns = 0;
    if (allows_timing() && elapsed_ns > 0) {
      const double kept = std::exp(-elapsed_ns / kMemoryNs);
      recent_spent_ns_ = recent_spent_ns_ * kept + spent_ns;
      recent_timing_ns_ = recent_timing_ns_ * kept + elapsed_ns;
      due_ns = elapsed_ns * recent_spent_ns_ / recent_timing_ns_;
    }
    credit_ns_ = std::clamp(credit_ns_ + elapsed_ns * kShare - due_ns, -kMaxDebtNs, kMaxCreditNs);
  }

  [[nodiscard]] bool allows_timing() const { return credit_ns_ > 0; }

 private:
  static constexpr double kShare = 0.002;
  static constexpr double kMemoryNs = 0.5e9;  // Of time in which faults were timed.
  static constexpr double kMaxCreditNs = 0.3e6;
  static constexpr double kMaxDebtNs = 2e9 * kShare;  // No pause is longer than 2 s.

  double credit_ns_ = kMaxCreditNs;
  double recent_spent_ns_ = 0, recent_timing_ns_ = 0;
};

}  // namespace ktrace::capture
