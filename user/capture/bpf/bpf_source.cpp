#include "capture/bpf/bpf_source.h"

#include <cerrno>
#include <thread>

#include "base/error.h"
#include "base/path.h"
#include "capture/bpf/calibration.h"
#include "capture/bpf/call_windows.h"
#include "capture/bpf/decoder.h"
#include "capture/bpf/fault_budget.h"
#include "capture/bpf/live_processes.h"
#include "capture/bpf/make_probes.h"
#include "capture/bpf/probes.h"
#include "capture/procfs/scope.h"
#include "model/programs.h"

namespace ktrace::capture {
namespace {

using namespace std::chrono_literals;

constexpr auto kTeardownTimeout = 500ms;
// Calls go on being counted for so long after the last wish, since a package's next phase may follow at once.
constexpr auto kCountAllLinger = 1s;

class BpfSource final : public Source {
 public:
  BpfSource(const WatchRequest& watch, EventSink sink)
      : options_(watch.options),
        probes_(options_, watch.scope),
        makes_(probes_),
        sink_(std::move(sink)),
        decoder_(options_, calibrate(options_.detail), std::bind_front(&BpfSource::forward, this)),
        ring_(ring_buffer__new(probes_.ring_descriptor(), on_record, this, nullptr)),
        use_uprobes_(wants_uprobes(options_)) {
    if (!ring_) throw system_error("cannot map the ring buffer", errno);
    if (watch.scope) live_.emplace();
    if (measures_of(options_.detail).has(Measure::call_estimates)) {
      windows_.emplace(probes_, costs_, wake_descriptor(), options_.counts_packages && !watch.scope);
      counts_all_ = windows_->counts_all();
    }
  }

  void probe_makes(const std::vector<std::string>& paths) {
    if (!use_uprobes_) return;
    use_uprobes_ = false;  // If this throws, later attempts would too.
    for (const std::string& path : paths) makes_.attach(path);
    use_uprobes_ = true;
  }

  void follow(pid_t pid) { const TracedTask mark(probes_, pid); }

  [[nodiscard]] int wake_descriptor() const override { return ring_buffer__epoll_fd(ring_.get()); }

  void drain() override {
    drain_ring();
    keep_to_fault_budget();
    if (windows_) follow_windows();
    if (decoder_.steps().is_generation_full()) forget_old_steps();
  }

  void count_all_calls(bool wanted) override {
    if (!windows_) return;
    count_all_until_ = wanted ? Nanos::max() : monotonic_now() + kCountAllLinger;
    if (wanted) windows_->want_all(true);
  }

  void rescan() override {
    if (!live_) return;
    probes_.search();
    const auto alive = read_live_threads(false);
    if (!alive) return;
    for (const ProcessKey process : *alive) live_->mark_present(process);
    for (Event& end : live_->end_missing()) {
      ++unseen_ends_;
      sink_(std::move(end));
    }
    makes_.release_idle([&](ProcessKey process) { return live_->contains(process); });
  }

  void update_options(const CaptureOptions& options) override {
    options_.variables = options.variables;
    options_.cgroups = options.cgroups;
    probes_.update_options(options_);
    decoder_.update_options(options_);
  }

  void finish() override {
    drain_ring();
    // A parent is woken before its child has quite left the CPU.
    for (const Nanos limit = monotonic_now() + kTeardownTimeout;
         !live_ && exiting_threads_ > 0 && monotonic_now() < limit; drain_ring()) {
      std::this_thread::sleep_for(200us);
    }
    if (!read_live_threads(true)) unread_snapshots_ = 1;
  }

  [[nodiscard]] SourceHealth health() const override {
    SourceHealth health = decoder_.health();
    for (const auto& [loss, events] : probes_.losses()) health.lost[loss] += events;
    health.lost[Loss::unread_snapshot] = unread_snapshots_;
    if (unseen_ends_ > 0) health.warnings.push_back({Warning::Kind::ends_unseen, {unseen_ends_}});
    if (const int64_t others = probes_.others_programs())
      health.warnings.push_back({Warning::Kind::other_users_programs, {others}});
    for (const std::optional<Warning>& warning : {uprobe_failure_, timing_failure_, probes_.untimed_faults(),
                                                  windows_ ? windows_->warning() : std::nullopt}) {
      if (warning) health.warnings.push_back(*warning);
    }
    return health;
  }

 private:
  void drain_ring() {
    makes_.release_rewritten();
    budget_bytes_ = probes_.ring_bytes();
    ring_buffer__consume(ring_.get());
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  void keep_to_fault_budget() {
    const Nanos now = monotonic_now();
    const auto faults = static_cast<double>(probes_.take_faults_while_timing());
    fault_budget_.charge(now - std::exchange(budget_charged_, now), faults * costs_.fault_timing_added);
    try {
      probes_.time_minor_faults(fault_budget_.allows_timing());
    } catch (const Error& error) {
      timing_failure_ = {Warning::Kind::fault_timing_stopped, {}, {error.what()}};
    }
  }

  void forget_old_steps() {
    probes_.set_step_generation(decoder_.steps().begin_generation());
    if (read_live_threads(false)) decoder_.steps().forget_old();
  }

  // A snapshot collects a window's calls from the threads that are still alive. It also parts what a thread
  // did while every call was counted from what it did before and after.
  void follow_windows() {
    if (windows_->take_news() && !counts_all_) {
      const bool counts_all = windows_->counts_all();
      read_live_threads(false);
      counts_all_ = counts_all;
      ++window_;
    }
    if (!count_all_until_ || monotonic_now() < *count_all_until_) return;
    if (counts_all_) read_live_threads(false);
    windows_->want_all(counts_all_ = false);
    count_all_until_.reset();
  }

  void describe_windows(UsageDelta& used) const {
    if (counts_all_ && !used.windows) return begin_call_counts(used.counters);
    WindowCalls& windows = used.windows ? *used.windows : used.windows.emplace();
    windows.window = window_;
    windows.bare_call_ns = costs_.bare_call;
    windows.call_added_ns = costs_.call_added;
    windows.sample_period_ns = costs_.sample_period;
  }

  // The snapshot is taken before the drain, so that a thread that exits meanwhile is in the snapshot or in
  // the ring.
  std::optional<std::vector<ProcessKey>> read_live_threads(bool last) {
    const auto snapshot = probes_.snapshot();
    auto alive = decoder_.decode_snapshot(snapshot.value_or(""), last, [this] { drain_ring(); });
    return snapshot ? std::optional(std::move(alive)) : std::nullopt;
  }

  void forward(Event&& event) {
    const auto* forked = std::get_if<Forked>(&event.what);
    if (forked == nullptr || !forked->earlier) return deliver(std::move(event));
    // If the process was adopted just as it execed, the exec's own record has already described it.
    if (!live_ || live_->has_exec(event.process)) return;
    report_existing_process(event, options_, std::bind_front(&BpfSource::deliver, this));
  }

  void deliver(Event&& event) {
    if (std::holds_alternative<ThreadExited>(event.what)) ++exiting_threads_;
    if (std::holds_alternative<ThreadGone>(event.what) && exiting_threads_ > 0) --exiting_threads_;
    if (const auto* executed = std::get_if<Executed>(&event.what)) probe_if_make(event, *executed);
    if (auto* used = windows_ ? std::get_if<UsageDelta>(&event.what) : nullptr) describe_windows(*used);
    if (live_) live_->update(event);
    sink_(std::move(event));
  }

  Calibration calibrate(Detail detail) {
    costs_ = attach_and_calibrate(probes_, measures_of(detail));
    probes_.take_faults_while_timing();  // Those were the calibration's.
    return {costs_, probes_.times_faults()};
  }

  // No exception may cross libbpf. A negative result stops the drain, so that a build which writes faster
  // than we read cannot delay the handling of signals.
  static int on_record(void* context, void* data, size_t size) {
    auto& self = *static_cast<BpfSource*>(context);
    const std::string_view record(static_cast<const char*>(data), size);
    try {
      self.decoder_.decode(record);
    } catch (...) {
      self.failure_ = std::current_exception();
      return -1;
    }
    self.budget_bytes_ -= static_cast<int64_t>(size);
    return self.budget_bytes_ > 0 ? 0 : -1;
  }

  // The make is already running, so the recipes that it starts before the uprobes attach are named by
  // inference.
  void probe_if_make(const Event& event, const Executed& executed) {
    if (!use_uprobes_ || executed.script || !is_make(base_name(executed.path))) return;
    try {
      makes_.attach_running(event.process, event.pid, executed);
    } catch (const Error& error) {
      uprobe_failure_ = {Warning::Kind::make_not_probed, {}, {error.what()}};
    }
  }

  CaptureOptions options_;
  Probes probes_;
  MakeProbes makes_;
  EventSink sink_;
  Costs costs_;
  Decoder decoder_;
  Handle<ring_buffer, ring_buffer__free> ring_;
  bool use_uprobes_;
  std::optional<LiveProcesses> live_;   // Kept only when watching a scope.
  std::optional<CallWindows> windows_;  // Only at --detail light.
  uint64_t window_ = 0;
  bool counts_all_ = false;  // No call has gone uncounted since any thread's last record.
  std::optional<Nanos> count_all_until_;
  std::optional<Warning> uprobe_failure_, timing_failure_;
  FaultBudget fault_budget_;
  Nanos budget_charged_ = monotonic_now();
  std::exception_ptr failure_;
  int64_t budget_bytes_ = 0;
  int64_t exiting_threads_ = 0;
  int64_t unread_snapshots_ = 0, unseen_ends_ = 0;
};

}  // namespace

StartedSource start_bpf(const WatchRequest& watch, EventSink sink) {
  auto source = std::make_unique<BpfSource>(watch, std::move(sink));
  std::string refused;
  try {
    source->probe_makes(watch.makes);
  } catch (const Error& error) {
    if (watch.options.names == NameMethod::uprobe) throw;
    refused = error.what();
  }
  if (!watch.scope) source->follow(watch.command);
  return {std::move(source), refused};
}

}  // namespace ktrace::capture
