#include "capture/bpf/calibration.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <cerrno>
#include <limits>

#include "base/error.h"
#include "capture/bpf/perf_events.h"

namespace ktrace {
namespace {

using namespace std::chrono_literals;

constexpr int kRounds = 15;
constexpr size_t kEvents = 128;  // In a round, which is short so that most meet no interrupt.
constexpr size_t kPageBytes = 4096;

// The nanoseconds that one event took, and how many of them its bracket saw.
struct Reading {
  double whole = std::numeric_limits<double>::infinity();
  double bracket = 0;
  size_t counted = 0;
};

// The cheapest call that the probes see.
class Calls {
 public:
  explicit Calls(Detail detail) : number_(detail == Detail::lookups ? SYS_fstat : SYS_getppid) {}

  void prepare() const {}
  void run() const {
    for (size_t event = 0; event < kEvents; ++event) syscall(number_, -1, nullptr);
  }
  [[nodiscard]] kt_call_slot seen(const kt_usage& usage) const {
    const auto* slot =
        std::ranges::find(usage.slots, static_cast<__u32>(number_) | KT_KEY_USED, &kt_call_slot::key);
    return slot == std::end(usage.slots) ? kt_call_slot{} : *slot;
  }

 private:
  long number_;
};

// The cheapest fault: a read of untouched memory, which allocates nothing.
class Faults {
 public:
  Faults() : memory_(mmap(nullptr, kBytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (memory_ == MAP_FAILED) throw system_error("cannot map memory", errno);
    madvise(memory_, kBytes, MADV_NOHUGEPAGE);
  }
  ~Faults() { munmap(memory_, kBytes); }
  Faults(const Faults&) = delete;
  Faults& operator=(const Faults&) = delete;

  void prepare() const { madvise(memory_, kBytes, MADV_DONTNEED); }
  void run() const {
    for (size_t at = 0; at < kBytes; at += kPageBytes) {
      [[maybe_unused]] const char read = static_cast<const volatile char*>(memory_)[at];
    }
  }
  [[nodiscard]] static kt_call_slot seen(const kt_usage& usage) {
    return {0, static_cast<__u32>(usage.faults), 0, usage.fault_ns, 0};
  }

 private:
  static constexpr size_t kBytes = kEvents * kPageBytes;
  void* memory_;
};

// `self` is null before the probes are attached.
template <typename Loop>
Reading fastest_round(const Loop& loop, const Mark* self) {
  Reading best;
  for (int round = 0; round < kRounds; ++round) {
    loop.prepare();
    const kt_call_slot before = self != nullptr ? loop.seen(self->read().usage) : kt_call_slot{};
    const Nanos start = monotonic_now();
    loop.run();
    const double whole = static_cast<double>((monotonic_now() - start).count()) / kEvents;
    const kt_call_slot after = self != nullptr ? loop.seen(self->read().usage) : kt_call_slot{};
    if (whole < best.whole)
      best = {whole, static_cast<double>(after.cpu_ns - before.cpu_ns) / kEvents, after.calls - before.calls};
  }
  return best;
}

void require_events(const Reading& reading, const std::string& events) {
  if (reading.counted >= kEvents / 2) return;
  throw Error("the probes attached, but do not see " + events,
              "use --detail process, which does not need them");
}

// Spins under a fast clock, whose interrupts are the longest gaps between readings of the time.
double sample_cost(const Probes& probes) {
  constexpr Nanos kPeriod = 100us;
  constexpr size_t kSamples = 20;
  const Link link = attach_on_this_thread(probes.program("on_sample"),
                                          {PERF_COUNT_SW_CPU_CLOCK, kPeriod.count(), Mode::kernel});
  std::array<Nanos, kSamples> longest{};
  const Nanos start = monotonic_now();
  for (Nanos last = start; last - start < kSamples * kPeriod;) {
    const Nanos now = monotonic_now();
    Nanos& gap = longest.at(static_cast<size_t>((last - start) / kPeriod));
    gap = std::max(gap, now - std::exchange(last, now));
  }
  std::ranges::sort(longest);
  return static_cast<double>(longest[kSamples / 2].count());
}

}  // namespace

Costs attach_and_calibrate(Probes& probes, Detail detail) {
  const Calls calls(detail);
  const Faults faults;
  Costs costs;
  costs.bare_call = fastest_round(calls, nullptr).whole;
  const double bare_fault = fastest_round(faults, nullptr).whole;
  if (detail == Detail::sampled) {
    costs.sample_added = sample_cost(probes);
    costs.sample_period = kSamplePeriod.count();
  }
  probes.attach();
  if (!sees_lookups(detail)) return costs;

  Mark self(probes, getpid());
  const Reading call = fastest_round(calls, &self);
  const Reading fault = fastest_round(faults, &self);
  self.remove();
  require_events(call, "system calls");
  require_events(fault, "page faults");
  costs.call_added = std::max(call.whole - costs.bare_call, 0.0);
  costs.fault_added = std::max(fault.whole - bare_fault, 0.0);
  if (detail == Detail::full) costs.call_correction = costs.bare_call - call.bracket;
  if (probes.times_faults()) costs.fault_correction = bare_fault - fault.bracket;
  return costs;
}

}  // namespace ktrace
