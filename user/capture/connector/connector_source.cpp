#include "capture/connector/connector_source.h"

#include <fmt/core.h>
#include <poll.h>

#include <deque>

#include "base/error.h"
#include "base/path.h"
#include "base/units.h"
#include "capture/connector/subscription.h"
#include "capture/connector/taskstats.h"
#include "capture/procfs/program.h"
#include "model/programs.h"

namespace ktrace {
namespace {

using namespace std::chrono_literals;

constexpr auto kExitPatience = 500ms;
constexpr size_t kMostQueued = 1 << 16;

class ConnectorSource final : public Source {
 public:
  ConnectorSource(const Watch& watch, EventSink sink)
      : variables_(watch.options.variables), sink_(std::move(sink)), command_(watch.command) {
    require_own_procfs();
    try {
      taskstats_.emplace();
    } catch (const Error& error) {
      no_totals_ = fmt::format("{}, so CPU time, faults and I/O are null; {}", error.what(), error.fix());
    }
    members_[command_].key = kFirstProcess;
    if (const auto stat = read_stat(command_)) members_[command_].before = Meter().advance(command_, *stat);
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

  // The kernel tells a parent of an exit before it tells us.
  void finish() override {
    drain();
    for (const Nanos limit = monotonic_now() + kExitPatience;
         (members_.contains(command_) || !queue_.empty() || any_reaped()) && monotonic_now() < limit;
         drain()) {
      pollfd news{wake_descriptor(), POLLIN, 0};
      poll(&news, 1, 10);
    }
    for (auto& [pid, member] : members_) {
      if (const auto stat = taskstats_ ? read_stat(pid) : std::nullopt)
        emit(pid, monotonic_now(), Used{Meter(member.passed_on += member.before).advance(pid, *stat), {}});
    }
  }

  [[nodiscard]] Health health() const override {
    Health health{
        {{"the proc connector overflowed; the count takes in the whole host's", subscription_.lost()},
         {"taskstats overflowed", missing_totals_}},
        {},
        {},
        {}};
    if (!no_totals_.empty()) health.warnings.push_back(no_totals_);
    if (unread_ > 0) {
      health.warnings.push_back(fmt::format(
          "{} of {} ended before /proc could be read: they have no argv, recipe name or compile row",
          human_count(unread_), counted(execs_, "program")));
    }
    return health;
  }

 private:
  struct Member {
    ProcessKey key = 0;
    int threads = 1;
    Counters passed_on;  // For its threads that have exited.
    Counters before;     // What it had used when we began to watch it.
    bool make = false;
  };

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
    members_.erase(notice.process);  // One whose exit was lost.
    const auto parent = members_.find(notice.parent);
    if (parent == members_.end()) return;
    const ProcessKey parent_key = parent->second.key;
    // make goes to the directory of its -C after it starts.
    if (parent->second.make) update_directory(notice.parent, notice.time);
    members_[notice.process].key = ++last_key_;
    emit(notice.process, notice.time, Forked{parent_key, std::nullopt});
  }

  void update_directory(pid_t pid, Nanos time) {
    if (std::string cwd = read_directory(pid, "cwd"); !cwd.empty()) emit(pid, time, Moved{std::move(cwd)});
  }

  void executed(const Notice& notice) {
    forget_change(notice);
    const pid_t pid = notice.process;
    const auto member = members_.find(pid);
    if (member == members_.end()) return;
    const auto stat = queued_changes_.contains(pid) ? std::nullopt : read_stat(pid);
    Executed program = stat ? read_program(pid, *stat, variables_) : Executed{};
    if (!program.argv.empty()) update_directory(pid, notice.time);
    receive();
    if (queued_changes_.contains(pid)) program = {};
    ++execs_;
    unread_ += program.argv.empty() ? 1 : 0;
    member->second.make = is_make(base_name(program.path));
    emit(pid, notice.time, std::move(program));
  }

  void exited(const Notice& notice) {
    auto totals = taskstats_ ? taskstats_->take(notice.thread) : std::nullopt;
    const pid_t pid = notice.process;
    const auto member = members_.find(pid);
    if (member == members_.end()) return;
    if (totals) {
      if (notice.thread == pid) totals->counters.take_away(member->second.before);
      member->second.passed_on += totals->counters;
      emit(pid, notice.time, Used{totals->counters, {}});
    } else if (taskstats_ && taskstats_->overflowed()) {
      ++missing_totals_;
    }
    emit(pid, notice.time, ThreadExited{notice.status, totals && notice.thread == pid ? totals->comm : ""});
    emit(pid, notice.time, ThreadGone{});
    if (--member->second.threads == 0) members_.erase(member);
  }

  std::vector<std::string> variables_;
  EventSink sink_;
  pid_t command_;
  Subscription subscription_;
  std::optional<Taskstats> taskstats_;
  std::string no_totals_;
  std::deque<Notice> queue_;
  std::unordered_map<pid_t, int> queued_changes_;
  std::unordered_map<pid_t, Member> members_;
  ProcessKey last_key_ = kFirstProcess;
  int64_t execs_ = 0, unread_ = 0, missing_totals_ = 0;
};

}  // namespace

Started start_connector(const Watch& watch, EventSink sink) {
  return {std::make_unique<ConnectorSource>(watch, std::move(sink))};
}

}  // namespace ktrace
