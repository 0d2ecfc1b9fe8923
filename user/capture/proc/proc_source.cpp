#include "capture/proc/proc_source.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/timerfd.h>

#include <cerrno>
#include <unordered_map>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "capture/procfs/program.h"
#include "capture/procfs/queue_time.h"
#include "capture/procfs/scope.h"

namespace ktrace::capture {
namespace {

// A job is forked outside its cgroup or as another user, and comes into the scope soon after.
constexpr auto kTimeToSettle = std::chrono::seconds(2);

// A kept descriptor stays with its process, and fails once that has gone, whoever has the pid by then.
std::optional<ProcStat> reread_stat(const Fd& file) {
  std::array<char, 2048> text{};
  const ssize_t length = pread(file.get(), text.data(), text.size(), 0);
  return length > 0 ? parse_stat({text.data(), static_cast<size_t>(length)}) : std::nullopt;
}

class ProcSource final : public Source {
 public:
  ProcSource(const Watch& watch, EventSink sink)
      : options_(watch.options),
        sink_(std::move(sink)),
        folder_(open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC)),
        timer_(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)) {
    require_own_procfs();
    raise_descriptor_limit();
    const timespec period{watch.options.poll_ms / 1000, watch.options.poll_ms % 1000 * 1'000'000L};
    const itimerspec schedule{period, period};
    auto first = meet(watch.scope ? getpid() : watch.command);
    if (!first || timerfd_settime(timer_.get(), 0, &schedule, nullptr) != 0)
      throw system_error("cannot poll /proc", errno, "check that it is mounted without hidepid");
    list();  // None of those that are there now is new.
    if (watch.scope) {
      scope_.emplace(*watch.scope);
    } else {
      enrol(*first);
    }
  }

  [[nodiscard]] int wake_descriptor() const override { return timer_.get(); }

  void drain() override {
    uint64_t periods = 0;
    if (read(timer_.get(), &periods, sizeof periods) > 0) poll();
  }

  void rescan() override {
    if (!scope_) return;
    poll();
    scope_->search([&](pid_t pid) { return members_.contains(pid); },
                   [&](pid_t pid, const ProcStat& /*stat*/) { take_up(pid); });
  }

  void update_options(const CaptureOptions& options) override { options_ = options; }

  void finish() override { poll(); }

  [[nodiscard]] Health health() const override {
    return {{{Loss::too_few_descriptors, unopened_}}, {}, {}, {}};
  }

 private:
  struct Member {
    ProcessKey key = 0;
    Fd file;
    uint64_t start_ticks = 0;
    std::optional<Layout> layout{};  // Of the program that was last passed on.
    std::string cwd{};
    Meter meter{};
    QueueMeter queue_meter{};
    // Its clock stood still around the last reading of its `stat`. If not, it may have execed just after.
    bool at_rest = false;
  };
  struct Newcomer {
    pid_t pid;
    Fd file;
    ProcStat stat;
  };
  struct Outsider {
    Newcomer met;
    Nanos settled;
  };
  struct Listed {
    ino64_t inode = 0;
    int64_t poll = 0;
  };

  void emit(pid_t pid, const Member& member, decltype(Event::what)&& what) {
    sink_({member.key, pid, monotonic_now(), std::move(what)});
  }

  std::optional<Newcomer> meet(pid_t pid) {
    Fd file(openat(folder_.get(), (std::to_string(pid) + "/stat").c_str(), O_RDONLY | O_CLOEXEC));
    if (!file && (errno == EMFILE || errno == ENFILE)) ++unopened_;
    auto stat = file ? reread_stat(file) : std::nullopt;
    if (!stat) return std::nullopt;
    return Newcomer{pid, std::move(file), std::move(*stat)};
  }

  // Counts from now on.
  Member& enrol(Newcomer& newcomer) {
    Member& member =
        members_[newcomer.pid] = {++last_key_, std::move(newcomer.file), newcomer.stat.start_ticks};
    member.meter.advance(newcomer.pid, newcomer.stat);
    member.queue_meter.advance(newcomer.pid, newcomer.stat);
    return member;
  }

  // For a process that was already running.
  void take_up(pid_t pid) {
    auto found = meet(pid);
    if (!found) return;
    const auto parent = members_.find(found->stat.ppid);
    const Forked forked{parent != members_.end() ? parent->second.key : 0, std::nullopt, true};
    Member& member = enrol(*found);
    member.layout = introduce({member.key, pid, monotonic_now(), forked}, options_, sink_);
  }

  // For a new process of the scope whose parent is not watched. That may have come into the scope as well.
  void adopt_stray(Newcomer& newcomer) {
    const pid_t ppid = newcomer.stat.ppid;
    if (const auto parent = members_.contains(ppid) ? std::nullopt : read_stat(ppid);
        parent && !parent->exiting && scope_->holds(ppid, *parent))
      take_up(ppid);
    if (!adopt(newcomer)) start(newcomer, 0, "");
  }

  // True if there is no need to look again. One that has come in begins with its next program, if that is
  // soon, as it does for the sources that are told of execs.
  bool revisit(Outsider& outsider) {
    Newcomer& met = outsider.met;
    auto stat = members_.contains(met.pid) ? std::nullopt : reread_stat(met.file);
    if (!stat || stat->exiting) return true;
    const bool settled = monotonic_now() > outsider.settled;
    const bool executed = std::exchange(met.stat, *stat).layout != stat->layout;
    if (!scope_->holds(met.pid, *stat)) return settled;
    if (executed) {
      adopt_stray(met);
    } else if (settled) {
      take_up(met.pid);
    }
    return executed || settled;
  }

  // Gives the pids that are new. A reused pid has a new inode, so a stranger is met only once.
  std::vector<pid_t> list() {
    std::vector<pid_t> fresh;
    ++polls_;
    lseek(folder_.get(), 0, SEEK_SET);
    for (ssize_t length = 0; (length = getdents64(folder_.get(), entries_.data(), entries_.size())) > 0;) {
      for (ssize_t at = 0; at < length;) {
        const auto* entry = reinterpret_cast<const dirent64*>(entries_.data() + at);
        at += entry->d_reclen;
        const auto pid = static_cast<pid_t>(parse_number(entry->d_name).value_or(0));
        if (pid == 0) continue;
        Listed& known = listed_[pid];
        if (known.inode != entry->d_ino) fresh.push_back(pid);
        known = {entry->d_ino, polls_};
      }
    }
    std::erase_if(listed_, [&](const auto& each) { return each.second.poll != polls_; });
    return fresh;
  }

  // Members are read after the listing, so one that is still there was the parent of any child listed.
  void poll() {
    const std::vector<pid_t> fresh = list();
    for (auto each = members_.begin(); each != members_.end();) {
      // Most of a host's processes sleep.
      const bool alive = (scope_ && each->second.at_rest && each->second.meter.is_idle(each->first)) ||
                         update(each->first, each->second, reread_stat(each->second.file));
      each = alive ? std::next(each) : members_.erase(each);
    }
    for (auto each = outsiders_.begin(); each != outsiders_.end();)
      each = revisit(*each) ? outsiders_.erase(each) : std::next(each);
    std::vector<Newcomer> newcomers;
    for (const pid_t pid : fresh) {
      if (members_.contains(pid)) continue;
      if (auto newcomer = meet(pid); newcomer && !was_buried(*newcomer))
        newcomers.push_back(std::move(*newcomer));
    }
    // Pids wrap round, so a child may be listed before its parent.
    for (bool progress = true; std::exchange(progress, false);) {
      for (Newcomer& newcomer : newcomers) progress |= newcomer.file && adopt(newcomer);
    }
    std::ranges::stable_sort(newcomers, {}, [](const Newcomer& each) { return each.stat.start_ticks; });
    for (Newcomer& newcomer : newcomers) {
      if (!scope_ || !newcomer.file || members_.contains(newcomer.pid) || adopt(newcomer)) continue;
      if (scope_->holds(newcomer.pid, newcomer.stat)) {
        adopt_stray(newcomer);
      } else {
        outsiders_.push_back({std::move(newcomer), monotonic_now() + kTimeToSettle});
      }
    }
    std::erase_if(buried_, [&](const auto& each) { return !listed_.contains(each.first); });
  }

  // A zombie gets a new inode if the kernel drops the old one from its cache.
  [[nodiscard]] bool was_buried(const Newcomer& newcomer) const {
    const auto found = buried_.find(newcomer.pid);
    return found != buried_.end() && found->second == newcomer.stat.start_ticks;
  }

  bool adopt(Newcomer& newcomer) {
    const auto parent = members_.find(newcomer.stat.ppid);
    if (parent == members_.end() || parent->second.start_ticks > newcomer.stat.start_ticks) return false;
    if (scope_ && scope_->is_elsewhere(newcomer.pid)) return false;
    // make goes to the directory of its -C after it starts.
    update_directory(parent->first, parent->second);
    start(newcomer, parent->second.key, parent->second.cwd);
    return true;
  }

  void start(Newcomer& newcomer, ProcessKey parent, const std::string& cwd) {
    Member member{++last_key_, std::move(newcomer.file), newcomer.stat.start_ticks};
    member.cwd = cwd;
    emit(newcomer.pid, member, Forked{parent, std::nullopt});
    if (update(newcomer.pid, member, newcomer.stat)) members_.emplace(newcomer.pid, std::move(member));
  }

  void update_directory(pid_t pid, Member& member) {
    const auto cwd = read_cwd(pid);
    if (cwd && cwd != member.cwd) emit(pid, member, Moved{member.cwd = *cwd});
  }

  void update_program(pid_t pid, Member& member, const ProcStat& stat) {
    const bool readable = stat.environment_end != 0;
    if (!stat.has_execed || (member.layout && (!readable || member.layout == stat.layout))) return;
    auto executed = read_steady_program(pid, stat, options_);
    // The next poll may do better.
    if (!executed || (executed->argv.empty() && (member.layout || !stat.ended()))) return;
    member.layout = stat.layout;
    update_directory(pid, member);
    emit(pid, member, std::move(*executed));
  }

  // False if it has ended.
  bool update(pid_t pid, Member& member, const std::optional<ProcStat>& stat) {
    if (stat) {
      update_program(pid, member, *stat);
      Counters more = member.meter.advance(pid, *stat);
      // A wait for a CPU is added as it ends, so only a process that has run has any more.
      if (const auto queued = more[Counter::run_ns] ? member.queue_meter.advance(pid, *stat) : std::nullopt)
        more.add(Counter::queue_ns, queued->count());
      member.at_rest = member.layout && more[Counter::run_ns].value_or(0) == 0;
      emit(pid, member, Used{more, {}});
      if (!stat->ended()) return true;
      if (stat->wait_status) emit(pid, member, ThreadExited{*stat->wait_status});
      buried_[pid] = member.start_ticks;
    }
    emit(pid, member, ThreadGone{});
    return false;
  }

  CaptureOptions options_;
  std::optional<ScopeReader> scope_;
  EventSink sink_;
  Fd folder_, timer_;
  alignas(dirent64) std::array<char, 64 << 10> entries_{};
  std::unordered_map<pid_t, Listed> listed_;
  std::unordered_map<pid_t, Member> members_;
  std::vector<Outsider> outsiders_;             // New processes that may yet come into the scope.
  std::unordered_map<pid_t, uint64_t> buried_;  // The start times of members that are zombies.
  ProcessKey last_key_ = kFirstProcess - 1;
  int64_t polls_ = 0, unopened_ = 0;
};

}  // namespace

Started start_polling(const Watch& watch, EventSink sink) {
  return {std::make_unique<ProcSource>(watch, std::move(sink))};
}

}  // namespace ktrace::capture
