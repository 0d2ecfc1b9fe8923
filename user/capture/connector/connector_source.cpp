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

constexpr auto kExitPatience = 500ms;
constexpr size_t kMostQueued = 1 << 16;

// What a live process has used beyond `so_far`. If some of its threads have exited, its time in the run queue
// lags behind until the rest exit too.
Counters progress_of(pid_t pid, const ProcStat& stat, const Counters& so_far) {
  Counters queued;
  for (const auto& [thread, time] : read_queue_times(pid, stat)) queued.add(Counter::queue_ns, time.count());
  return Meter(so_far).advance(pid, stat) += queued.since(so_far);
}

class ConnectorSource final : public Source {
 public:
  ConnectorSource(const Watch& watch, EventSink sink)
      : options_(watch.options), sink_(std::move(sink)), command_(watch.command) {
    require_own_procfs();
    try {
      taskstats_.emplace();
    } catch (const Error& error) {
      no_totals_ = {Warning::Kind::no_taskstats, {}, {error.what(), error.fix()}};
    }
    if (watch.scope) {
      scope_.emplace(*watch.scope);
    } else {
      enrol(command_, read_stat(command_));
    }
  }

  [[nodiscard]] int wake_descriptor() const override { return subscription_.descriptor(); }

  // It takes only so many, so that a busy host cannot keep us from the command's signals.
  void drain() override {
    receive();
    for (size_t taken = 0; taken < kMostQueued && !queue_.empty(); ++taken) {
      const Notice notice = queue_.front();
      queue_.pop_front();
      if (notice.kind == Notice::Kind::fork) forked(notice);
      if (notice.kind == Notice::Kind::exec) executed(notice);
      if (notice.kind == Notice::Kind::exit) exited(notice);
    }
  }

  void rescan() override {
    if (!scope_) return;
    drain();
    scope_->search([&](pid_t pid) { return members_.contains(pid); },
                   [&](pid_t pid, const ProcStat& stat) {
                     receive();
                     if (!queued_changes_.contains(pid)) take_up(pid, stat, monotonic_now());
                   });
    std::vector<pid_t> vanished;
    for (auto& [pid, member] : members_) {
      if (!read_progress(pid, member) && ++member.absences > 2) vanished.push_back(pid);
    }
    for (const pid_t pid : vanished) write_off(pid);
  }

  void update_options(const CaptureOptions& options) override { options_ = options; }

  // The kernel tells a parent of an exit before it tells us.
  void finish() override {
    drain();
    for (const Nanos limit = monotonic_now() + kExitPatience;
         ((!scope_ && (members_.contains(command_) || !queue_.empty())) || any_reaped()) &&
         monotonic_now() < limit;
         drain()) {
      pollfd news{wake_descriptor(), POLLIN, 0};
      poll(&news, 1, 10);
    }
    for (auto& [pid, member] : members_) read_progress(pid, member);
  }

  [[nodiscard]] Health health() const override {
    Health health{
        {{Loss::connector_overflow, subscription_.lost()}, {Loss::taskstats_overflow, missing_totals_}},
        {},
        {},
        {}};
    if (no_totals_) health.warnings.push_back(*no_totals_);
    if (unread_ > 0) health.warnings.push_back({Warning::Kind::programs_unread, {unread_, execs_}});
    return health;
  }

 private:
  struct Member {
    ProcessKey key = 0;
    int threads = 1;
    Counters passed_on;  // With what it had used when we began to watch it.
    Counters exited;     // The totals of its threads that have exited.
    bool builder = false, found_running = false;
    int absences = 0;
  };

  Member& enrol(pid_t pid, const std::optional<ProcStat>& stat) {
    Member& member = members_[pid];
    member.key = ++last_key_;
    if (stat) member.passed_on = progress_of(pid, *stat, {});
    return member;
  }

  [[nodiscard]] ProcessKey key_of(pid_t pid) const {
    return members_.contains(pid) ? members_.at(pid).key : 0;
  }

  void take_up(pid_t pid, const ProcStat& stat, Nanos time) {
    Member& member = enrol(pid, stat);
    member.threads = stat.threads;
    member.builder = is_make(stat.comm) || is_ninja(stat.comm);
    member.found_running = true;
    introduce({member.key, pid, time, Forked{key_of(stat.ppid), std::nullopt, true}}, options_, sink_);
    for (int thread = 1; thread < member.threads; ++thread) emit(pid, time, ThreadStarted{});
  }

  // Nothing unless it is a stranger that has come into the scope.
  [[nodiscard]] std::optional<ProcStat> newcomer(pid_t pid) const {
    auto stat = scope_ && !members_.contains(pid) ? read_stat(pid) : std::nullopt;
    return stat && scope_->holds(pid, *stat) ? stat : std::nullopt;
  }

  // False if it is gone.
  bool read_progress(pid_t pid, Member& member) {
    if (Meter(member.passed_on).is_idle(pid)) return true;
    // With a fork in the queue, the pid may be another process's by now.
    receive();
    const auto stat = queued_changes_.contains(pid) ? std::nullopt : read_stat(pid);
    if (stat && taskstats_) {
      const Counters more = progress_of(pid, *stat, member.passed_on);
      member.passed_on += more;
      emit(pid, monotonic_now(), Used{more, {}});
    }
    return stat || !queue_.empty();
  }

  // For a member whose exit was lost.
  void write_off(pid_t pid) {
    if (!members_.contains(pid)) return;
    emit(pid, monotonic_now(), ThreadGone{true});
    members_.erase(pid);
  }

  [[nodiscard]] bool any_reaped() const {
    return std::ranges::any_of(members_, [](const auto& each) { return !read_stat(each.first); });
  }

  void emit(pid_t pid, Nanos time, decltype(Event::what)&& what) {
    sink_({members_.at(pid).key, pid, time, std::move(what)});
  }

  void receive() {
    while (queue_.size() < kMostQueued) {
      const auto notice = subscription_.receive();
      if (!notice) return;
      if (changes_program(*notice)) ++queued_changes_[notice->process];
      queue_.push_back(*notice);
    }
  }

  // After such a notice, /proc no longer shows the program that the pid had before it.
  static bool changes_program(const Notice& notice) {
    return notice.kind == Notice::Kind::exec ||
           (notice.kind == Notice::Kind::fork && notice.thread == notice.process);
  }

  void forget_change(const Notice& notice) {
    if (changes_program(notice) && --queued_changes_[notice.process] == 0)
      queued_changes_.erase(notice.process);
  }

  void forked(const Notice& notice) {
    forget_change(notice);
    if (notice.thread != notice.process) {
      const auto member = members_.find(notice.process);
      if (member == members_.end()) return;
      ++member->second.threads;
      return emit(notice.process, notice.time, ThreadStarted{});
    }
    write_off(notice.process);
    if (const auto stat = newcomer(notice.parent); stat && !stat->exiting)
      take_up(notice.parent, *stat, notice.time);
    const auto parent = members_.find(notice.parent);
    if (parent == members_.end() || (scope_ && scope_->is_elsewhere(notice.process))) return;
    const ProcessKey parent_key = parent->second.key;
    // A builder goes to the directory of its -C after it starts.
    if (parent->second.builder) update_directory(notice.parent, notice.time);
    enrol(notice.process, std::nullopt);
    emit(notice.process, notice.time, Forked{parent_key, std::nullopt});
  }

  void update_directory(pid_t pid, Nanos time) {
    if (auto cwd = read_cwd(pid)) emit(pid, time, Moved{std::move(*cwd)});
  }

  void executed(const Notice& notice) {
    forget_change(notice);
    const pid_t pid = notice.process;
    if (const auto stat = newcomer(pid)) {
      enrol(pid, std::nullopt);
      emit(pid, notice.time, Forked{key_of(stat->ppid), std::nullopt});
    }
    const auto member = members_.find(pid);
    if (member == members_.end()) return;
    const auto stat = queued_changes_.contains(pid) ? std::nullopt : read_stat(pid);
    Executed program = (stat ? read_steady_program(pid, *stat, options_) : std::nullopt).value_or(Executed{});
    if (!program.argv.empty()) update_directory(pid, notice.time);
    receive();
    if (queued_changes_.contains(pid)) program = {};
    ++execs_;
    unread_ += program.argv.empty() ? 1 : 0;
    member->second.builder = is_make(base_name(program.path)) || is_ninja(base_name(program.path));
    emit(pid, notice.time, std::move(program));
  }

  void exited(const Notice& notice) {
    auto totals = taskstats_ ? taskstats_->take(notice.thread) : std::nullopt;
    const pid_t pid = notice.process;
    const auto member = members_.find(pid);
    if (member == members_.end()) return;
    if (totals) {
      Counters more = (member->second.exited += totals->counters).since(member->second.passed_on);
      // Nothing tells how much of these came before we watched.
      if (member->second.found_running) {
        for (const Counter bytes : {Counter::read_bytes, Counter::written_bytes}) more.erase(bytes);
      }
      member->second.passed_on += more;
      emit(pid, notice.time, Used{more, {}});
    } else if (taskstats_ && taskstats_->overflowed()) {
      ++missing_totals_;
    }
    emit(pid, notice.time, ThreadExited{notice.status, totals && notice.thread == pid ? totals->comm : ""});
    emit(pid, notice.time, ThreadGone{});
    if (--member->second.threads == 0) members_.erase(member);
  }

  CaptureOptions options_;
  EventSink sink_;
  pid_t command_;
  std::optional<ScopeReader> scope_;
  Subscription subscription_;
  std::optional<Taskstats> taskstats_;
  std::optional<Warning> no_totals_;
  std::deque<Notice> queue_;
  std::unordered_map<pid_t, int> queued_changes_;
  std::unordered_map<pid_t, Member> members_;
  ProcessKey last_key_ = kFirstProcess - 1;
  int64_t execs_ = 0, unread_ = 0, missing_totals_ = 0;
};

}  // namespace

Started start_connector(const Watch& watch, EventSink sink) {
  return {std::make_unique<ConnectorSource>(watch, std::move(sink))};
}

}  // namespace ktrace::capture
