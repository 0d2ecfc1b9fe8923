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

// A job is often forked outside its cgroup or as another user, and comes into the scope soon after.
constexpr auto kScopeGracePeriod = std::chrono::seconds(2);

// An open /proc/PID/stat stays bound to its process: once that has gone, reading fails even if the pid is
// reused.
std::optional<ProcStat> reread_stat(const Fd& file) {
  std::array<char, 2048> text{};
  const ssize_t length = pread(file.get(), text.data(), text.size(), 0);
  return length > 0 ? parse_stat({text.data(), static_cast<size_t>(length)}) : std::nullopt;
}

class ProcSource final : public Source {
 public:
  ProcSource(const WatchRequest& watch, EventSink sink)
      : options_(watch.options),
        sink_(std::move(sink)),
        folder_(open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC)),
        timer_(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)) {
    require_own_procfs();
    raise_descriptor_limit();
    const timespec period{watch.options.poll_ms / 1000, watch.options.poll_ms % 1000 * 1'000'000L};
    const itimerspec schedule{period, period};
    auto first = open_candidate(watch.scope ? getpid() : watch.command);
    if (!first || timerfd_settime(timer_.get(), 0, &schedule, nullptr) != 0)
      throw system_error("cannot poll /proc", errno, "check that it is mounted without hidepid");
    list();  // So that the first poll does not take the existing processes for new ones.
    if (watch.scope) {
      scope_.emplace(*watch.scope);
    } else {
      start_tracking(*first);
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
    scope_->search([&](pid_t pid) { return processes_.contains(pid); },
                   [&](pid_t pid, const ProcStat& /*stat*/) { adopt_existing(pid); });
  }

  void update_options(const CaptureOptions& options) override { options_ = options; }

  void finish() override { poll(); }

  [[nodiscard]] SourceHealth health() const override {
    return {{{Loss::too_few_descriptors, unopened_}}, {}, {}, {}};
  }

 private:
  struct Process {
    ProcessKey key = 0;
    Fd file;
    uint64_t start_ticks = 0;
    std::optional<Layout> layout{};  // The layout of the program that was last reported.
    std::string cwd{};
    UsageMeter meter{};
    QueueMeter queue_meter{};
    // The CPU clock did not move around the last reading of `stat`. Otherwise the process may have execed
    // just after that reading.
    bool idle = false;
  };
  struct Candidate {
    pid_t pid;
    Fd file;
    ProcStat stat;
  };
  struct OutOfScope {
    Candidate candidate;
    Nanos settled;
  };
  struct Listed {
    ino64_t inode = 0;
    int64_t poll = 0;
  };

  void emit(pid_t pid, const Process& process, decltype(Event::what)&& what) {
    sink_({process.key, pid, monotonic_now(), std::move(what)});
  }

  std::optional<Candidate> open_candidate(pid_t pid) {
    Fd file(openat(folder_.get(), (std::to_string(pid) + "/stat").c_str(), O_RDONLY | O_CLOEXEC));
    if (!file && (errno == EMFILE || errno == ENFILE)) ++unopened_;
    auto stat = file ? reread_stat(file) : std::nullopt;
    if (!stat) return std::nullopt;
    return Candidate{pid, std::move(file), std::move(*stat)};
  }

  // Usage is counted from now on.
  Process& start_tracking(Candidate& candidate) {
    Process& process =
        processes_[candidate.pid] = {++last_key_, std::move(candidate.file), candidate.stat.start_ticks};
    process.meter.advance(candidate.pid, candidate.stat);
    process.queue_meter.advance(candidate.pid, candidate.stat);
    return process;
  }

  // Starts tracking a process that was already running.
  void adopt_existing(pid_t pid) {
    auto found = open_candidate(pid);
    if (!found) return;
    const auto parent = processes_.find(found->stat.ppid);
    const Forked forked{parent != processes_.end() ? parent->second.key : 0, std::nullopt, true};
    Process& process = start_tracking(*found);
    process.layout = report_existing_process({process.key, pid, monotonic_now(), forked}, options_, sink_);
  }

  // Starts tracking a new process of the scope whose parent is not watched. The parent may have come into the
  // scope as well.
  void adopt_without_parent(Candidate& candidate) {
    const pid_t ppid = candidate.stat.ppid;
    if (const auto parent = processes_.contains(ppid) ? std::nullopt : read_stat(ppid);
        parent && !parent->exiting && scope_->holds(ppid, *parent))
      adopt_existing(ppid);
    if (!adopt(candidate)) start(candidate, 0, "");
  }

  // Returns true if the process need not be checked again. A process that has entered the scope is tracked
  // from its next exec, if that comes soon, to match the sources that are told of execs.
  bool recheck_scope(OutOfScope& outside) {
    Candidate& candidate = outside.candidate;
    auto stat = processes_.contains(candidate.pid) ? std::nullopt : reread_stat(candidate.file);
    if (!stat || stat->exiting) return true;
    const bool settled = monotonic_now() > outside.settled;
    const bool executed = std::exchange(candidate.stat, *stat).layout != stat->layout;
    if (!scope_->holds(candidate.pid, *stat)) return settled;
    if (executed) {
      adopt_without_parent(candidate);
    } else if (settled) {
      adopt_existing(candidate.pid);
    }
    return executed || settled;
  }

  // Returns the pids that are new. A reused pid has a new inode, so each process is returned only once.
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

  // Tracked processes are read after the listing, so one that still exists was the parent of any child
  // listed.
  void poll() {
    const std::vector<pid_t> fresh = list();
    for (auto each = processes_.begin(); each != processes_.end();) {
      // Most of a host's processes sleep.
      const bool alive = (scope_ && each->second.idle && each->second.meter.is_idle(each->first)) ||
                         update(each->first, each->second, reread_stat(each->second.file));
      each = alive ? std::next(each) : processes_.erase(each);
    }
    for (auto each = out_of_scope_.begin(); each != out_of_scope_.end();)
      each = recheck_scope(*each) ? out_of_scope_.erase(each) : std::next(each);
    std::vector<Candidate> candidates;
    for (const pid_t pid : fresh) {
      if (processes_.contains(pid)) continue;
      if (auto candidate = open_candidate(pid); candidate && !is_known_zombie(*candidate))
        candidates.push_back(std::move(*candidate));
    }
    // Pids wrap round, so a child may be listed before its parent.
    for (bool progress = true; std::exchange(progress, false);) {
      for (Candidate& candidate : candidates) progress |= candidate.file && adopt(candidate);
    }
    std::ranges::stable_sort(candidates, {}, [](const Candidate& each) { return each.stat.start_ticks; });
    for (Candidate& candidate : candidates) {
      if (!scope_ || !candidate.file || processes_.contains(candidate.pid) || adopt(candidate)) continue;
      if (scope_->holds(candidate.pid, candidate.stat)) {
        adopt_without_parent(candidate);
      } else {
        out_of_scope_.push_back({std::move(candidate), monotonic_now() + kScopeGracePeriod});
      }
    }
    std::erase_if(zombies_, [&](const auto& each) { return !listed_.contains(each.first); });
  }

  // A zombie gets a new inode if the kernel drops the old one from its cache.
  [[nodiscard]] bool is_known_zombie(const Candidate& candidate) const {
    const auto found = zombies_.find(candidate.pid);
    return found != zombies_.end() && found->second == candidate.stat.start_ticks;
  }

  bool adopt(Candidate& candidate) {
    const auto parent = processes_.find(candidate.stat.ppid);
    if (parent == processes_.end() || parent->second.start_ticks > candidate.stat.start_ticks) return false;
    if (scope_ && scope_->is_outside(candidate.pid)) return false;
    // make goes to the directory of its -C after it starts.
    update_directory(parent->first, parent->second);
    start(candidate, parent->second.key, parent->second.cwd);
    return true;
  }

  void start(Candidate& candidate, ProcessKey parent, const std::string& cwd) {
    Process process{++last_key_, std::move(candidate.file), candidate.stat.start_ticks};
    process.cwd = cwd;
    emit(candidate.pid, process, Forked{parent, std::nullopt});
    if (update(candidate.pid, process, candidate.stat)) processes_.emplace(candidate.pid, std::move(process));
  }

  void update_directory(pid_t pid, Process& process) {
    const auto cwd = read_cwd(pid);
    if (cwd && cwd != process.cwd) emit(pid, process, ChangedDirectory{process.cwd = *cwd});
  }

  void update_program(pid_t pid, Process& process, const ProcStat& stat) {
    const bool readable = stat.environment_end != 0;
    if (!stat.has_execed || (process.layout && (!readable || process.layout == stat.layout))) return;
    auto executed = read_program_if_stable(pid, stat, options_);
    // The next poll may do better.
    if (!executed || (executed->argv.empty() && (process.layout || !stat.ended()))) return;
    process.layout = stat.layout;
    update_directory(pid, process);
    emit(pid, process, std::move(*executed));
  }

  // Returns false if the process has ended.
  bool update(pid_t pid, Process& process, const std::optional<ProcStat>& stat) {
    if (stat) {
      update_program(pid, process, *stat);
      Counters more = process.meter.advance(pid, *stat);
      // A wait for a CPU is added as it ends, so only a process that has run has any more.
      if (const auto queued = more[Counter::run_ns] ? process.queue_meter.advance(pid, *stat) : std::nullopt)
        more.add(Counter::queue_ns, queued->count());
      process.idle = process.layout && more[Counter::run_ns].value_or(0) == 0;
      emit(pid, process, UsageDelta{more, {}});
      if (!stat->ended()) return true;
      if (stat->wait_status) emit(pid, process, ThreadExited{*stat->wait_status});
      zombies_[pid] = process.start_ticks;
    }
    emit(pid, process, ThreadGone{});
    return false;
  }

  CaptureOptions options_;
  std::optional<ScopeReader> scope_;
  EventSink sink_;
  Fd folder_, timer_;
  alignas(dirent64) std::array<char, 64 << 10> entries_{};
  std::unordered_map<pid_t, Listed> listed_;
  std::unordered_map<pid_t, Process> processes_;
  std::vector<OutOfScope> out_of_scope_;         // New processes that may yet come into the scope.
  std::unordered_map<pid_t, uint64_t> zombies_;  // The start times of the zombies whose end was reported.
  ProcessKey last_key_ = kFirstProcess - 1;
  int64_t polls_ = 0, unopened_ = 0;
};

}  // namespace

StartedSource start_polling(const WatchRequest& watch, EventSink sink) {
  return {std::make_unique<ProcSource>(watch, std::move(sink))};
}

}  // namespace ktrace::capture
