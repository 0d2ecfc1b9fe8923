// Limits the cost of timing minor faults. While their perf event is open, it slows every fault on the host,
// whatever its sampling period. So timing pauses when it has taken more than its share of the busiest CPU's
// time, and the faults in between are estimated from the last ones that were timed.
#pragma once

#include <algorithm>

#include "base/clock.h"

namespace ktrace::capture {

class FaultBudget {
 public:
  // `spent_ns` is what timing has cost the busiest CPU in the `elapsed` time since the last call.
  void charge(Nanos elapsed, double spent_ns) {
    const double earned_ns = static_cast<double>(elapsed.count()) * kShare;
    credit_ns_ = std::clamp(credit_ns_ + earned_ns - spent_ns, -kMaxDebtNs, kMaxCreditNs);
  }

  [[nodiscard]] bool allows_timing() const { return credit_ns_ > 0; }

 private:
  static constexpr double kShare = 0.002;
  static constexpr double kMaxCreditNs = 0.3e6;
  static constexpr double kMaxDebtNs = 2e9 * kShare;  // No pause is longer than 2 s.

  double credit_ns_ = kMaxCreditNs;
};

}  // namespace ktrace::capture
