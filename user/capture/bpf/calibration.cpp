#include "capture/bpf/calibration.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cmath>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "capture/bpf/features.h"
#include "capture/bpf/perf_events.h"
#include "model/architecture.h"

namespace ktrace::capture {
namespace {

using namespace std::chrono_literals;

constexpr size_t kRounds = 13;
constexpr size_t kEvents = 56;     // Per round. A round is short, so that most meet no interrupt.
constexpr double kMinCostNs = 20;  // No probe is free, though noise can make one look so.
constexpr auto kFirstSleep = 50us;
constexpr Nanos kTestPeriod = 100us;

// The nanoseconds that one event took in total, and the part that the probes' enter-to-exit timing saw.
struct Timing {
  double total = 0, timed_part = 0;
  uint64_t counted = 0;
};

struct ProbeCounts {
  uint64_t counted = 0, timed = 0, cpu_ns = 0;
};

// The cheapest call that the probes see. Some kernels copy the path for the tracepoints of --detail lookups.
class Calls {
 public:
  explicit Calls(Measures measures) : number_(counts_only_lookups(measures) ? SYS_faccessat : SYS_getppid) {}

  void prepare() const {}
  void run() const {
    for (size_t event = 0; event < kEvents; ++event) syscall(number_, -1, "include/stddef.h", F_OK);
  }
  [[nodiscard]] ProbeCounts seen(const kt_task& task) const {
    for (const kt_call_slot& slot : task.usage.slots) {
      if ((slot.key & ~__u32{KT_KEY_IN_WINDOW}) == (static_cast<__u32>(number_) | KT_KEY_USED))
        return {slot.calls, slot.calls, slot.cpu_ns};
    }
    return {};
  }

 private:
  long number_;
};

// The cheapest fault: a read of untouched memory, which allocates nothing.
class Faults {
 public:
  Faults() : memory_(mmap(nullptr, bytes_, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (memory_ == MAP_FAILED) throw system_error("cannot map memory", errno);
    madvise(memory_, bytes_, MADV_NOHUGEPAGE);
  }
  ~Faults() { munmap(memory_, bytes_); }
  Faults(const Faults&) = delete;
  Faults& operator=(const Faults&) = delete;

  void prepare() const { madvise(memory_, bytes_, MADV_DONTNEED); }
  void run() const {
    for (size_t at = 0; at < bytes_; at += page_bytes_) {
      [[maybe_unused]] const char read = static_cast<const volatile char*>(memory_)[at];
    }
  }
  [[nodiscard]] static ProbeCounts seen(const kt_task& task) {
    return {task.faults, task.usage.minor.count, task.usage.minor.cpu_ns};
  }

 private:
  size_t page_bytes_ = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  size_t bytes_ = kEvents * page_bytes_;
  void* memory_;
};

// The probes notice a newly traced task, and flush their count of faults, only at a context switch. On a busy
// virtual machine a short sleep can end before the kernel has switched.
void force_context_switch() {
  const auto switches = [] {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
  };
  const long before = switches();
  for (Nanos sleep = kFirstSleep; switches() == before && sleep < 1s; sleep *= 2)
    std::this_thread::sleep_for(sleep);
}

// `self` is null before the probes are attached.
template <typename Loop>
Timing median_round(const Loop& loop, const TracedTask* self) {
  std::array<Timing, kRounds> rounds;
  const auto seen = [&] { return self != nullptr ? loop.seen(self->read()) : ProbeCounts{}; };
  force_context_switch();
  for (Timing& round : rounds) {
    loop.prepare();
    const ProbeCounts before = seen();
    const Nanos start = monotonic_now();
    loop.run();
    round.total = static_cast<double>((monotonic_now() - start).count()) / kEvents;
    const ProbeCounts after = seen();
    round.timed_part = static_cast<double>(after.cpu_ns - before.cpu_ns) /
                       static_cast<double>(std::max<uint64_t>(after.timed - before.timed, 1));
  }
  std::ranges::sort(rounds, {}, &Timing::total);
  force_context_switch();
  return {rounds[kRounds / 2].total, rounds[kRounds / 2].timed_part, seen().counted};
}

void require_events(const Timing& timing, const std::string& events) {
  if (timing.counted >= kRounds * kEvents / 2) return;
  throw Error("the probes attached, but do not see " + events,
              "use --detail process, which does not need them");
}

// Measures a call in a window of --detail light. No task of the build is traced yet.
double call_in_window(const Probes& probes, const Calls& calls) {
  const Link hook = probes.attach_window_hook();
  if (!hook) throw stage_error("attach to sys_exit", errno);
  TracedTask self(probes, getpid());
  probes.windows().end_ns = INT64_MAX;
  const Timing call = median_round(calls, &self);
  probes.windows().end_ns = 0;
  self.remove();
  require_events(call, "system calls");
  return call.total;
}

// Measures the cost of one sample: spins under a fast sampling timer, whose interrupts are the longest gaps
// between readings of the clock.
double sample_cost(const Probes& probes) {
  constexpr size_t kSamples = 20;
  const Link link = attach_on_this_thread(probes.sample_program(),
                                          {PERF_COUNT_SW_CPU_CLOCK, kTestPeriod.count(), Mode::kernel});
  std::array<Nanos, kSamples> longest{};
  const Nanos start = monotonic_now();
  for (Nanos last = start; last - start < kSamples * kTestPeriod;) {
    const Nanos now = monotonic_now();
    Nanos& gap = longest.at(static_cast<size_t>((last - start) / kTestPeriod));
    gap = std::max(gap, now - std::exchange(last, now));
  }
  std::ranges::sort(longest);
  return static_cast<double>(longest[kSamples / 2].count());
}

// Above perf_event_max_sample_rate, the kernel drops samples until the next tick. That also makes them look
// free.
bool clocks_are_throttled() {
  const auto limit = line_after("/proc/sys/kernel/perf_event_max_sample_rate", "");
  return parse_number(limit.value_or("")).value_or(UINT64_MAX) < uint64_t{1s / kTestPeriod};
}

// A timer interrupt costs a virtual machine several times what it costs bare hardware. The rates are
// prime, so that they keep in step with no other timer.
double affordable_period(double sample_ns) {
  constexpr double kMaxShare = 0.003;
  constexpr auto kRates = std::to_array<double>({997, 701, 499, 331, 199, 101});
  const auto* rate =
      std::ranges::find_if(kRates, [&](double each) { return each * sample_ns / 1e9 <= kMaxShare; });
  if (clocks_are_throttled()) rate = kRates.end();
  return std::round(1e9 / (rate == kRates.end() ? kRates.back() : *rate));
}

}  // namespace

Costs attach_and_calibrate(Probes& probes, Measures measures) {
  const Calls calls(measures);
  const Faults faults;
  Costs costs;
  if (measures.has(Measure::cause_samples)) {
    costs.sample_added = sample_cost(probes);
    costs.sample_period = affordable_period(costs.sample_added);
  }
  const double bare_fault = median_round(faults, nullptr).total;
  costs.bare_call = median_round(calls, nullptr).total;
  probes.attach(Nanos(std::llround(costs.sample_period)));
  if (measures.has(Measure::call_estimates))
    costs.call_added = std::max(call_in_window(probes, calls) - costs.bare_call, kMinCostNs);
  if (!measures.has(Measure::lookup_counts)) return costs;

  TracedTask self(probes, getpid());
  const Timing call = median_round(calls, &self);
  const Timing fault = median_round(faults, &self);
  probes.time_minor_faults(true);
  const Timing timed_fault = probes.times_faults() ? median_round(faults, &self) : Timing{};
  self.remove();
  require_events(call, "system calls");
  if (kHasFaultTracepoint) require_events(fault, "page faults");
  costs.call_added = std::max(call.total - costs.bare_call, kMinCostNs);
  if (kHasFaultTracepoint) costs.fault_added = std::max(fault.total - bare_fault, kMinCostNs);
  if (measures.has(Measure::call_times))
    costs.call_correction = costs.bare_call - costs.return_to_user() - call.timed_part;
  if (probes.times_faults()) {
    costs.fault_timing_added = std::max(timed_fault.total - fault.total, kMinCostNs);
    costs.fault_correction = bare_fault - costs.return_to_user() - timed_fault.timed_part;
  }
  return costs;
}

}  // namespace ktrace::capture
