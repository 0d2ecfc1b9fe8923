#include "capture/bpf/usage_reader.h"

#include <unistd.h>

#include <cmath>

#include "model/architecture.h"
#include "windows_abi.h"

namespace ktrace::capture {
namespace {

static_assert(KT_KEY_NUMBER == kNoCallNumber && KT_FIRST_PROCESS == kFirstProcess);

// Prices come from tight loops, and some probes time themselves. Neither way sees the program's own cache
// misses after a probe has run, nor the reader's work on a busy core. So this is fitted to the clock, and the
// benchmark's section `overhead` checks it.
constexpr double kClockFactor = 1.75;

// The probes' own totals can fall, since a snapshot of a running thread can be a little ahead of its next
// record. That counts as no rise: the difference would wrap around, and be priced as centuries.
template <typename Number>
Number rise(Number from, Number to) {
  return to - std::min(to, from);
}

__u64 rise_of(const kt_usage& usage, __u64 kt_totals::*total) {
  return rise(usage.from.*total, usage.to.*total);
}

__u64 faults_of(const kt_usage& usage) { return rise_of(usage, &kt_totals::faults); }

void add_totals(Counters& counters, const kt_usage& usage) {
  const auto add = [&](Counter counter, __u64 kt_totals::*member) {
    counters.add(counter, static_cast<int64_t>(usage.to.*member - usage.from.*member));
  };
  counters.add(Counter::run_ns, static_cast<int64_t>(rise_of(usage, &kt_totals::run_ns)));
#define KT_ADD_COUNTER(counter, ...) \
  if ((usage.counters_read & 1U << KT_COUNTER_##counter) != 0) add(Counter::counter, &kt_totals::counter);
  KT_TASK_COUNTERS(KT_ADD_COUNTER)
#undef KT_ADD_COUNTER
  static const auto page_bytes = static_cast<__u64>(sysconf(_SC_PAGESIZE));
  if (usage.peak_pages > 0)
    counters.add(Counter::max_rss_bytes, static_cast<int64_t>(usage.peak_pages * page_bytes));
}

double mean_of(const kt_timed_faults& faults) {
  return static_cast<double>(faults.cpu_ns) / static_cast<double>(std::max<__u64>(faults.count, 1));
}

__u64 scaled(__u64 time_ns, double share) {
  return share < 1 ? static_cast<__u64>(static_cast<double>(time_ns) * share) : time_ns;
}

Nanos with_correction(__u64 timed_ns, __u64 events, double correction) {
  const double time = static_cast<double>(timed_ns) + static_cast<double>(events) * correction;
  return Nanos(std::llround(std::max(time, 0.0)));
}

}  // namespace

Nanos UsageReader::corrected(__u64 timed_ns, __u64 calls) const {
  return with_correction(scaled(timed_ns, recent_charged_share_), calls, costs().call_correction);
}

// The clock runs on while a hypervisor has taken the CPU away, but a thread's CPU time does not. The kernel
// does not say at which moment time was stolen, so each of the thread's times loses the same share.
void UsageReader::note_stolen_time(const kt_usage& usage) {
  constexpr double kRecentNs = 1e9;
  // With no stable TSC, the scheduler can miss a short thread altogether.
  const bool known = usage.on_cpu_ns > 0 && usage.charged_ns > 0;
  charged_share_ =
      known ? std::min(static_cast<double>(usage.charged_ns) / static_cast<double>(usage.on_cpu_ns), 1.0) : 1;
  const double clock_ns = static_cast<double>(rise_of(usage, &kt_totals::run_ns)) / charged_share_;
  recent_charged_share_ += (charged_share_ - recent_charged_share_) * clock_ns / (clock_ns + kRecentNs);
}

__u64 UsageReader::charged(__u64 clock_ns) const { return scaled(clock_ns, charged_share_); }

UsageDelta UsageReader::read(const kt_usage& usage) {
  note_stolen_time(usage);
  UsageDelta used;
  add_totals(used.counters, usage);
  if (measures_.has(Measure::lookup_counts)) {
    if (kHasFaultTracepoint) used.counters.add(Counter::faults, static_cast<int64_t>(faults_of(usage)));
    add_calls(used, usage);
  }
  if (measures_.has(Measure::call_estimates)) add_window_calls(used, usage);
  if (measures_.has(Measure::call_times)) add_time_outside_calls(used, usage);
  if (measures_.has(Measure::cause_samples)) add_samples(used.counters, usage);
  add_overhead(used, usage);
  return used;
}

void UsageReader::add_calls(UsageDelta& used, const kt_usage& usage) {
  const auto has = [&](kt_record_flag flag) { return (usage.header.flags & flag) != 0; };
  if (counts_only_lookups(measures_) && has(KT_USAGE_COMPAT)) {
    uncounted_programs_ += has(KT_USAGE_GONE) ? 1 : 0;
    return;
  }
  if (measures_.has(Measure::call_counts)) {
    begin_call_counts(used.counters);
  } else {
    begin_lookup_counts(used.counters);
  }
  used.calls.reserve(usage.slots_used + 3);
  for (const kt_call_slot& slot : std::span(usage.slots, usage.slots_used)) add_call(used, slot);
  if (usage.open_call != 0 && has(KT_USAGE_FINAL)) add_call(used, {usage.open_call, 1, 0, 0, 0});
}

// The calls of a window are kept apart from the rest, since attribution scales them up.
void UsageReader::add_window_calls(UsageDelta& used, const kt_usage& usage) {
  if (usage.slots_used == 0) return;
  UsageDelta in_window;
  for (const kt_call_slot& slot : std::span(usage.slots, usage.slots_used)) {
    if (slot.calls > 0) add_call((slot.key & KT_KEY_IN_WINDOW) != 0 ? in_window : used, slot);
  }
  if (!used.calls.empty()) begin_call_counts(used.counters);
  if (in_window.calls.empty()) return;
  WindowCalls& windows = used.windows.emplace();
  windows.calls = std::move(in_window.calls);
  for (const EstimatedCount& count : kEstimatedCounts)
    windows.counts.push_back(in_window.counters[count.counter].value_or(0));
}

void UsageReader::add_call(UsageDelta& used, const kt_call_slot& slot) {
  const Syscall*& call = calls_[slot.key % KT_KEY_VARIANT];
  if (call == nullptr) {
    const auto number = static_cast<int>(slot.key & KT_KEY_NUMBER);
    const Abi abi = (slot.key & KT_KEY_COMPAT) != 0 ? Abi::compat : Abi::native;
    call = &syscall_numbered(abi, number);
  }
  const bool variant = (slot.key & KT_KEY_VARIANT) != 0;
  CallCount count{call, slot.calls, slot.errors};
  if (measures_.has(Measure::call_times)) {
    count.cpu = slot.cpu_ns > 0 ? with_correction(charged(slot.cpu_ns), slot.calls, costs().call_correction)
                                : Nanos();
    count.wait = Nanos(slot.wait_ns);
    count_time(used.counters, count, variant);
  }
  used.calls.push_back(count);
  count_lookup(used.counters, count, variant);
  if (counts_only_lookups(measures_)) return;
  used.counters.add(Counter::syscalls, count.calls);
  used.counters.add(Counter::errors, count.errors);
}

// Estimates the time of all a record's faults. Each timed minor fault represents its untimed neighbours.
// Faults from while timing was paused are priced at a blend of this thread's mean and the recent mean of all
// threads, weighted by how many samples the thread has.
Nanos UsageReader::fault_time(const kt_usage& usage) {
  constexpr __u64 kMaxRememberedFaults = 8192;
  constexpr double kTrustedSamples = 100;
  if (minor_faults_.count > kMaxRememberedFaults)
    minor_faults_ = {minor_faults_.count / 2, minor_faults_.cpu_ns / 2};
  const kt_timed_faults timed{usage.minor.count, charged(usage.minor.cpu_ns)};
  minor_faults_.count += timed.count;
  minor_faults_.cpu_ns += timed.cpu_ns;
  const auto samples = static_cast<double>(usage.minor.count);
  const double own = mean_of(timed);
  const double blend =
      (own * samples + mean_of(minor_faults_) * kTrustedSamples) / (samples + kTrustedSamples);
  const auto minor = static_cast<double>(faults_of(usage) - std::min(faults_of(usage), usage.major.count));
  const double covered = std::min(minor, samples * int{KT_FAULTS_PER_SAMPLE});
  const auto timed_ns = static_cast<__u64>(std::llround(own * covered + blend * (minor - covered)));
  return with_correction(timed_ns + charged(usage.major.cpu_ns), faults_of(usage), costs().fault_correction);
}

void UsageReader::add_time_outside_calls(UsageDelta& used, const kt_usage& usage) {
  static const Syscall& fault = syscall_named(kFaultRow);
  static const Syscall& exit = syscall_named(kExitRow);
  static const Syscall& io_worker = syscall_named(kIoWorkerRow);
  constexpr std::chrono::milliseconds kLongBeforeExec{1};
  for (const CauseInfo& cause : kCauses) {
    if (cause.cause != Cause::fault || calibration_.times_faults) used.counters.add(cause.counter, 0);
  }
  used.counters.add(Counter::wait_ns, 0);
  used.counters.add(Counter::child_wait_ns, 0);
  used.counters.add(Counter::timed_faults, static_cast<int64_t>(usage.minor.count + usage.major.count));
  if (usage.startup_ns > 0)
    used.counters.add(Counter::startup_ns, static_cast<int64_t>(charged(usage.startup_ns)));
  if (const Nanos before_exec(charged(__u64{usage.before_exec_us} * 1000)); before_exec >= kLongBeforeExec)
    used.counters.add(Counter::before_exec_ns, before_exec.count());
  const auto add = [&](const Syscall& row, Nanos cpu, __u64 wait_ns) {
    used.calls.push_back({&row, 0, 0, cpu, Nanos(wait_ns)});
    count_time(used.counters, used.calls.back(), false);
  };
  const __u64 fault_wait_ns = rise_of(usage, &kt_totals::fault_wait_ns);
  if (!calibration_.times_faults) {
    used.counters.add(Counter::wait_ns, static_cast<int64_t>(fault_wait_ns));
  } else if (faults_of(usage) + fault_wait_ns > 0) {
    add(fault, fault_time(usage), fault_wait_ns);
  }
  if (usage.exit_ns > 0) add(exit, Nanos(charged(usage.exit_ns)), usage.exit_wait_ns);
  if ((usage.traits & KT_IO_WORKER) != 0) {
    const __u64 run_ns = rise_of(usage, &kt_totals::run_ns);
    add(io_worker, Nanos(run_ns - std::min(run_ns, charged(usage.exit_ns + usage.probe_ns))), 0);
  }
}

void UsageReader::add_samples(Counters& counters, const kt_usage& usage) const {
  for (const CauseInfo& cause : kCauses) {
    const auto index = static_cast<size_t>(cause.cause);
    const __u32 samples = rise(usage.from.samples[index], usage.to.samples[index]);
    counters.add(Counter::samples, samples);
    counters.add(cause.counter, std::llround(samples * costs().sample_period * charged_share_));
  }
}

void UsageReader::add_overhead(UsageDelta& used, const kt_usage& usage) {
  double added = static_cast<double>(charged(usage.probe_ns)) +
                 static_cast<double>(faults_of(usage)) * costs().fault_added;
  for (const CallCount& count : used.calls) added += static_cast<double>(count.calls) * costs().call_added;
  if (used.windows) {
    for (const CallCount& count : used.windows->calls)
      added += static_cast<double>(count.calls) * costs().call_added;
  }
  added += static_cast<double>(usage.minor.count * KT_FAULTS_PER_SAMPLE) * costs().fault_timing_added;
  added *= kClockFactor;
  if (costs().sample_period > 0) {
    added += static_cast<double>(rise_of(usage, &kt_totals::run_ns)) / costs().sample_period *
             costs().sample_added;
  }
  used.counters.add(Counter::overhead_ns, std::llround(added));
  overhead_ += Nanos(std::llround(added));
}

}  // namespace ktrace::capture
