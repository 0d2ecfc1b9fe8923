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
#include "capture/bpf/perf_events.h"
#include "model/architecture.h"

namespace ktrace::capture {
namespace {

using namespace std::chrono_literals;

constexpr size_t kRounds = 13;
constexpr size_t kEvents = 56;   // In a round, which is short so that most meet no interrupt.
constexpr double kLeastNs = 20;  // No probe is free, though noise can make one look so.
constexpr auto kNap = 50us;
constexpr Nanos kTrialPeriod = 100us;

// The nanoseconds that one event took, and how many of them its bracket saw.
struct Reading {
  double whole = 0, bracket = 0;
  uint64_t counted = 0;
};

struct Seen {
  uint64_t counted = 0, timed = 0, cpu_ns = 0;
};

// The cheapest call that the probes see. Some kernels copy the path for the tracepoints of --detail lookups.
class Calls {
 public:
  explicit Calls(Detail detail) : number_(detail == Detail::lookups ? SYS_faccessat : SYS_getppid) {}

  void prepare() const {}
  void run() const {
    for (size_t event = 0; event < kEvents; ++event) syscall(number_, -1, "include/stddef.h", F_OK);
  }
  [[nodiscard]] Seen seen(const kt_task& task) const {
    for (const kt_call_slot& slot : task.usage.slots) {
      if (slot.key == (static_cast<__u32>(number_) | KT_KEY_USED))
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
  [[nodiscard]] static Seen seen(const kt_task& task) {
    return {task.faults, task.usage.minor.count, task.usage.minor.cpu_ns};
  }

 private:
  size_t page_bytes_ = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  size_t bytes_ = kEvents * page_bytes_;
  void* memory_;
};

// The probes learn of a mark, and hand over their count of faults, at a switch. On a busy virtual machine a
// nap can be over before the kernel has got round to one.
void leave_cpu() {
  const auto switches = [] {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
  };
  const long before = switches();
  for (Nanos nap = kNap; switches() == before && nap < 1s; nap *= 2) std::this_thread::sleep_for(nap);
}

// `self` is null before the probes are attached.
template <typename Loop>
Reading median_round(const Loop& loop, const Mark* self) {
  std::array<Reading, kRounds> rounds;
  const auto seen = [&] { return self != nullptr ? loop.seen(self->read()) : Seen{}; };
  leave_cpu();
  for (Reading& round : rounds) {
    loop.prepare();
    const Seen before = seen();
    const Nanos start = monotonic_now();
    loop.run();
    round.whole = static_cast<double>((monotonic_now() - start).count()) / kEvents;
    const Seen after = seen();
    round.bracket = static_cast<double>(after.cpu_ns - before.cpu_ns) /
                    static_cast<double>(std::max<uint64_t>(after.timed - before.timed, 1));
  }
  std::ranges::sort(rounds, {}, &Reading::whole);
  leave_cpu();
  return {rounds[kRounds / 2].whole, rounds[kRounds / 2].bracket, seen().counted};
}

void require_events(const Reading& reading, const std::string& events) {
  if (reading.counted >= kRounds * kEvents / 2) return;
  throw Error("the probes attached, but do not see " + events,
              "use --detail process, which does not need them");
}

// Spins under a fast clock, whose interrupts are the longest gaps between readings of the time.
double sample_cost(const Probes& probes) {
  constexpr size_t kSamples = 20;
  const Link link = attach_on_this_thread(probes.program("on_sample"),
                                          {PERF_COUNT_SW_CPU_CLOCK, kTrialPeriod.count(), Mode::kernel});
  std::array<Nanos, kSamples> longest{};
  const Nanos start = monotonic_now();
  for (Nanos last = start; last - start < kSamples * kTrialPeriod;) {
    const Nanos now = monotonic_now();
    Nanos& gap = longest.at(static_cast<size_t>((last - start) / kTrialPeriod));
    gap = std::max(gap, now - std::exchange(last, now));
  }
  std::ranges::sort(longest);
  return static_cast<double>(longest[kSamples / 2].count());
}

// Past its limit, the kernel drops a clock's samples until the next tick. That also makes them look free.
bool clocks_are_throttled() {
  const auto limit = line_after("/proc/sys/kernel/perf_event_max_sample_rate", "");
  return parse_number(limit.value_or("")).value_or(UINT64_MAX) < uint64_t{1s / kTrialPeriod};
}

// A timer interrupt costs a virtual machine several times what it costs bare hardware. The rates are
// prime, so that they keep in step with no other timer.
double affordable_period(double sample_ns) {
  constexpr double kMostShare = 0.003;
  constexpr auto kRates = std::to_array<double>({997, 701, 499, 331, 199, 101});
  const auto* rate =
      std::ranges::find_if(kRates, [&](double each) { return each * sample_ns / 1e9 <= kMostShare; });
  if (clocks_are_throttled()) rate = kRates.end();
  return std::round(1e9 / (rate == kRates.end() ? kRates.back() : *rate));
}

}  // namespace

Costs attach_and_calibrate(Probes& probes, Detail detail) {
  const Calls calls(detail);
  const Faults faults;
  Costs costs;
  if (detail == Detail::sampled) {
    costs.sample_added = sample_cost(probes);
    costs.sample_period = affordable_period(costs.sample_added);
  }
  const double bare_fault = median_round(faults, nullptr).whole;
  costs.bare_call = median_round(calls, nullptr).whole;
  probes.attach(Nanos(std::llround(costs.sample_period)));
  if (!measures_of(detail).has(Measure::lookup_counts)) return costs;

  Mark self(probes, getpid());
  const Reading call = median_round(calls, &self);
  const Reading fault = median_round(faults, &self);
  probes.time_minor_faults(true);
  const Reading timed_fault = probes.times_faults() ? median_round(faults, &self) : Reading{};
  self.remove();
  require_events(call, "system calls");
  if (kHasFaultTracepoint) require_events(fault, "page faults");
  costs.call_added = std::max(call.whole - costs.bare_call, kLeastNs);
  if (kHasFaultTracepoint) costs.fault_added = std::max(fault.whole - bare_fault, kLeastNs);
  if (detail == Detail::full) costs.call_correction = costs.bare_call - costs.return_to_user() - call.bracket;
  if (probes.times_faults()) {
    costs.fault_timing_added = std::max(timed_fault.whole - fault.whole, kLeastNs);
    costs.fault_correction = bare_fault - costs.return_to_user() - timed_fault.bracket;
  }
  return costs;
}

}  // namespace ktrace::capture
