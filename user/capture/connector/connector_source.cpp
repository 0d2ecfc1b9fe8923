#include "capture/connector/connector_source.h"

#include <fmt/format.h>
#include <poll.h>

#include <deque>

#include "base/error.h"
#include "base/path.h"
#include "base/units.h"
#include "capture/connector/subscription.h"
#include "capture/connector/taskstats.h"
#include "capture/procfs/program.h"
#include "capture/procfs/queue_time.h"
#include "capture/procfs/scope.h"
#include "model/programs.h"

namespace ktrace::capture {
namespace {

using namespace std::chrono_literals;

constexpr auto kExitTimeout = 500ms;
constexpr size_t kMaxQueued = 1 << 16;

// What a live process has used beyond `so_far`. If some of its threads have exited, its time in the run queue
// lags behind until the rest exit too.
Counters progress_of(pid_t pid, const ProcStat& stat, const Counters& so_far) {
  Counters queued;
  for (const auto& [thread, time] : read_queue_times(pid, stat)) queued.add(Counter::queue_ns, time.count());
  return UsageMeter(so_far).advance(pid, stat) += queued.since(so_far);
}

class ConnectorSource final : public Source {
 public:
  ConnectorSource(const WatchRequest& watch, EventSink sink)
      : options_(watch.options), sink_(std::move(sink)), command_(watch.command) {
    require_own_procfs();
    try {
      taskstats_.emplace();
    } catch (const Error& error) {
      taskstats_failure_ = {Warning::Kind::no_taskstats, {}, {error.what(), error.fix()}};
    }
    if (watch.scope) {
      scope_.emplace(*watch.scope);
    } else {
      start_tracking(command_, read_stat(command_));
    }
  }

  [[nodiscard]] int wake_descriptor() const override { return subscription_.descriptor(); }

  // Handles a bounded number of events, so that a busy host cannot delay the handling of signals.
  void drain() override {
    receive();
    for (size_t taken = 0; taken < kMaxQueued && !queue_.empty(); ++taken) {
      const ProcEvent event = queue_.front();
      queue_.pop_front();
      if (event.kind == ProcEvent::Kind::fork) forked(event);
      if (event.kind == ProcEvent::Kind::exec) executed(event);
      if (event.kind == ProcEvent::Kind::exit) exited(event);
    }
  }

  void rescan() override {
    if (!scope_) return;
    drain();
    scope_->search([&](pid_t pid) { return processes_.contains(pid); },
                   [&](pid_t pid, const ProcStat& stat) {
                     receive();
                     if (!queued_changes_.contains(pid)) adopt_existing(pid, stat, monotonic_now());
                   });
    std::vector<pid_t> vanished;
    for (auto& [pid, process] : processes_) {
      if (!read_progress(pid, process) && ++process.missed_scans > 2) vanished.push_back(pid);
    }
    for (const pid_t pid : vanished) end_lost_process(pid);
  }

  void update_options(const CaptureOptions& options) override { options_ = options; }

  // The kernel reports an exit to the parent before it reports it to the connector, so wait briefly.
  void finish() override {
    drain();
    for (const Nanos limit = monotonic_now() + kExitTimeout;
         ((!scope_ && (processes_.contains(command_) || !queue_.empty())) || any_reaped()) &&
         monotonic_now() < limit;
         drain()) {
      pollfd readable{wake_descriptor(), POLLIN, 0};
      poll(&readable, 1, 10);
    }
    for (auto& [pid, process] : processes_) read_progress(pid, process);
  }

  [[nodiscard]] SourceHealth health() const override {
    SourceHealth health{
        {{Loss::connector_overflow, subscription_.lost()}, {Loss::taskstats_overflow, missing_totals_}},
        {},
        {},
        {}};
    if (taskstats_failure_) health.warnings.push_back(*taskstats_failure_);
    if (unread_ > 0) health.warnings.push_back({Warning::Kind::programs_unread, {unread_, execs_}});
    return health;
  }

 private:
  struct Process {
    ProcessKey key = 0;
    int threads = 1;
    Counters reported;  // Includes what the process had used before it was tracked.
    Counters exited;    // The totals of its threads that have exited.
    bool builder = false, found_running = false;
    int missed_scans = 0;
  };

  Process& start_tracking(pid_t pid, const std::optional<ProcStat>& stat) {
    Process& process = processes_[pid];
    process.key = ++last_key_;
    if (stat) process.reported = progress_of(pid, *stat, {});
    return process;
  }

  [[nodiscard]] ProcessKey key_of(pid_t pid) const {
    return processes_.contains(pid) ? processes_.at(pid).key : 0;
  }

  void adopt_existing(pid_t pid, const ProcStat& stat, Nanos time) {
    Process& process = start_tracking(pid, stat);
    process.threads = stat.threads;
    process.builder = is_make(stat.comm) || is_ninja(stat.comm);
    process.found_running = true;
    report_existing_process({process.key, pid, time, Forked{key_of(stat.ppid), std::nullopt, true}}, options_,
                            sink_);
    for (int thread = 1; thread < process.threads; ++thread) emit(pid, time, ThreadStarted{});
  }

  // Returns nothing unless `pid` is an untracked process that has come into the scope.
  [[nodiscard]] std::optional<ProcStat> stat_if_new_in_scope(pid_t pid) const {
    auto stat = scope_ && !processes_.contains(pid) ? read_stat(pid) : std::nullopt;
    return stat && scope_->holds(pid, *stat) ? stat : std::nullopt;
  }

  // Reports what the process has used since its last report. Returns false if the process is gone.
  bool read_progress(pid_t pid, Process& process) {
    if (UsageMeter(process.reported).is_idle(pid)) return true;
    // With a fork in the queue, the pid may be another process's by now.
    receive();
    const auto stat = queued_changes_.contains(pid) ? std::nullopt : read_stat(pid);
    if (stat && taskstats_) {
      const Counters more = progress_of(pid, *stat, process.reported);
      process.reported += more;
      emit(pid, monotonic_now(), UsageDelta{more, {}});
    }
    return stat || !queue_.empty();
  }

  // Ends a process whose exit event was lost.
  void end_lost_process(pid_t pid) {
    if (!processes_.contains(pid)) return;
    emit(pid, monotonic_now(), ThreadGone{true});
    processes_.erase(pid);
  }

  [[nodiscard]] bool any_reaped() const {
    return std::ranges::any_of(processes_, [](const auto& each) { return !read_stat(each.first); });
  }

  void emit(pid_t pid, Nanos time, decltype(Event::what)&& what) {
    sink_({processes_.at(pid).key, pid, time, std::move(what)});
  }

  void receive() {
    while (queue_.size() < kMaxQueued) {
      const auto event = subscription_.receive();
      if (!event) return;
      if (changes_program(*event)) ++queued_changes_[event->process];
      queue_.push_back(*event);
    }
  }

  // After such an event, /proc no longer shows the program that the pid ran before.
  static bool changes_program(const ProcEvent& event) {
    return event.kind == ProcEvent::Kind::exec ||
           (event.kind == ProcEvent::Kind::fork && event.thread == event.process);
  }

  void forget_change(const ProcEvent& event) {
    if (changes_program(event) && --queued_changes_[event.process] == 0) queued_changes_.erase(event.process);
  }

  void forked(const ProcEvent& event) {
    forget_change(event);
    if (event.thread != event.process) {
      const auto process = processes_.find(event.process);
      if (process == processes_.end()) return;
      ++process->second.threads;
      return emit(event.process, event.time, ThreadStarted{});
    }
    end_lost_process(event.process);
    if (const auto stat = stat_if_new_in_scope(event.parent); stat && !stat->exiting)
      adopt_existing(event.parent, *stat, event.time);
    const auto parent = processes_.find(event.parent);
    if (parent == processes_.end() || (scope_ && scope_->is_outside(event.process))) return;
    const ProcessKey parent_key = parent->second.key;
    // make and ninja change to the directory of their -C after they start.
    if (parent->second.builder) update_directory(event.parent, event.time);
    start_tracking(event.process, std::nullopt);
    emit(event.process, event.time, Forked{parent_key, std::nullopt});
  }

  void update_directory(pid_t pid, Nanos time) {
    if (auto cwd = read_cwd(pid)) emit(pid, time, ChangedDirectory{std::move(*cwd)});
  }

  void executed(const ProcEvent& event) {
    forget_change(event);
    const pid_t pid = event.process;
    if (const auto stat = stat_if_new_in_scope(pid)) {
      start_tracking(pid, std::nullopt);
      emit(pid, event.time, Forked{key_of(stat->ppid), std::nullopt});
    }
    const auto process = processes_.find(pid);
    if (process == processes_.end()) return;
    const auto stat = queued_changes_.contains(pid) ? std::nullopt : read_stat(pid);
    Executed program =
        (stat ? read_program_if_stable(pid, *stat, options_) : std::nullopt).value_or(Executed{});
    if (!program.argv.empty()) update_directory(pid, event.time);
    receive();
    if (queued_changes_.contains(pid)) program = {};
    ++execs_;
    unread_ += program.argv.empty() ? 1 : 0;
    process->second.builder = is_make(base_name(program.path)) || is_ninja(base_name(program.path));
    emit(pid, event.time, std::move(program));
  }

  void exited(const ProcEvent& event) {
    auto totals = taskstats_ ? taskstats_->take(event.thread) : std::nullopt;
    const pid_t pid = event.process;
    const auto process = processes_.find(pid);
    if (process == processes_.end()) return;
    if (totals) {
      Counters more = (process->second.exited += totals->counters).since(process->second.reported);
      // There is no way to know how many of these bytes came before tracking began.
      if (process->second.found_running) {
        for (const Counter bytes : {Counter::read_bytes, Counter::written_bytes}) more.erase(bytes);
      }
      process->second.reported += more;
      emit(pid, event.time, UsageDelta{more, {}});
    } else if (taskstats_ && taskstats_->overflowed()) {
      ++missing_totals_;
    }
    emit(pid, event.time, ThreadExited{event.status, totals && event.thread == pid ? totals->comm : ""});
    emit(pid, event.time, ThreadGone{});
    if (--process->second.threads == 0) processes_.erase(process);
  }

  CaptureOptions options_;
  EventSink sink_;
  pid_t command_;
  std::optional<ScopeReader> scope_;
  Subscription subscription_;
  std::optional<Taskstats> taskstats_;
  std::optional<Warning> taskstats_failure_;
  std::deque<ProcEvent> queue_;
  std::unordered_map<pid_t, int> queued_changes_;
  std::unordered_map<pid_t, Process> processes_;
  ProcessKey last_key_ = kFirstProcess - 1;
  int64_t execs_ = 0, unread_ = 0, missing_totals_ = 0;
};

}  // namespace

StartedSource start_connector(const WatchRequest& watch, EventSink sink) {
  return {std::make_unique<ConnectorSource>(watch, std::move(sink))};
}

}  // namespace ktrace::capture
