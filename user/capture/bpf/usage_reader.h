// Turns a thread's usage record into counters. This is where the probes' own time, and the time that a
// hypervisor stole, are taken out.
#pragma once

#include <array>

#include "abi.h"
#include "model/source.h"

namespace ktrace::capture {

struct Calibration {
  Costs costs;
  bool times_faults = true;
};

class UsageReader {
 public:
  UsageReader(Detail detail, const Calibration& calibration)
      : measures_(measures_of(detail)), calibration_(calibration) {}

  // `slots_used` must be in range.
  UsageDelta read(const kt_usage& usage);

  // Converts the measured enter-to-exit time of some calls to what they would have taken with no probes.
  // Their thread's stolen time is not yet known, so that of recent threads stands in for it.
  [[nodiscard]] Nanos corrected(__u64 timed_ns, __u64 calls) const;

  [[nodiscard]] const Costs& costs() const { return calibration_.costs; }
  [[nodiscard]] Nanos overhead() const { return overhead_; }
  [[nodiscard]] int64_t uncounted_programs() const { return uncounted_programs_; }

 private:
  void note_stolen_time(const kt_usage& usage);
  [[nodiscard]] __u64 charged(__u64 clock_ns) const;
  void add_calls(UsageDelta& used, const kt_usage& usage);
  void add_call(UsageDelta& used, const kt_call_slot& slot);
  void add_window_calls(UsageDelta& used, const kt_usage& usage);
  Nanos fault_time(const kt_usage& usage);
  void add_time_outside_calls(UsageDelta& used, const kt_usage& usage);
  void add_samples(Counters& counters, const kt_usage& usage) const;
  void add_overhead(UsageDelta& used, const kt_usage& usage);

  Measures measures_;
  Calibration calibration_;
  std::array<const Syscall*, KT_KEY_VARIANT> calls_{};
  kt_timed_faults minor_faults_{};
  double charged_share_ = 1;         // Of the thread whose record is being read.
  double recent_charged_share_ = 1;  // Of all threads.
  Nanos overhead_{};
  int64_t uncounted_programs_ = 0;
};

}  // namespace ktrace::capture
