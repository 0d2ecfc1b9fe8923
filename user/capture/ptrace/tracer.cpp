#include "capture/ptrace/tracer.h"

#include <fmt/format.h>
#include <linux/audit.h>
#include <sys/ptrace.h>

#include <cerrno>

#include "base/error.h"
#include "base/files.h"
#include "base/path.h"
#include "capture/procfs/program.h"
#include "capture/procfs/queue_time.h"
#include "capture/ptrace/files.h"
#include "model/programs.h"

namespace ktrace::capture {
namespace {

// Wait events are peeked at, not consumed. Resuming a thread clears its event, so if the tracer dies first,
// the build loses no signal; and a zombie stays until its totals have been read.
constexpr int kPeek = WEXITED | WSTOPPED | WNOWAIT | __WALL;
constexpr int kCallStop = SIGTRAP | 0x80;

constexpr std::chrono::microseconds kSpin{100};
constexpr int kMaxBackoff = 255;

// There is no PTRACE_O_EXITKILL here: if we die, the build goes on.
constexpr long kOptions = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                          PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;

Error seize_error(pid_t command, int number) {
  const auto tracer = keyed_number(read_file(proc_path(command, "status")).value_or(""), "TracerPid");
  return system_error("cannot ptrace the command", number,
                      tracer > 0 ? "run ktrace outside the debugger or tracer that is already watching it"
                                 : "set kernel.yama.ptrace_scope to 0 or 1, and allow ptrace in any seccomp "
                                   "profile");
}

// A thread that is killed meanwhile moves on to its exit stop, whose message is no pid.
pid_t event_pid(pid_t tid) {
  unsigned long message = 0;
  siginfo_t stop{};
  const bool read =
      ptrace(PTRACE_GETEVENTMSG, tid, 0, &message) == 0 && ptrace(PTRACE_GETSIGINFO, tid, 0, &stop) == 0;
  return read && stop.si_code >> 8 != PTRACE_EVENT_EXIT ? static_cast<pid_t>(message) : 0;
}

int wait_status_of(const siginfo_t& wait_info) {
  if (wait_info.si_code == CLD_EXITED) return W_EXITCODE(wait_info.si_status, 0);
  return wait_info.si_status | (wait_info.si_code == CLD_DUMPED ? WCOREFLAG : 0);
}

void note_peak(const Tracee& tracee) {
  if (const auto peak = keyed_number(read_file(proc_path(tracee.tid, "status")).value_or(""), "VmHWM"))
    tracee.process->used.counters.add(Counter::max_rss_bytes, *peak * 1024);
}

// The process's own `io` file includes its children, so each thread's is read.
void note_io(Tracee& tracee) {
  const std::string text = read_file(fmt::format("/proc/{0}/task/{0}/io", tracee.tid)).value_or("");
  const auto add_increase = [&](Counter counter, std::string_view key, int64_t& so_far) {
    if (const auto total = keyed_number(text, key))
      tracee.process->used.counters.add(counter, *total - std::exchange(so_far, *total));
  };
  add_increase(Counter::read_bytes, "rchar", tracee.read_bytes);
  add_increase(Counter::written_bytes, "wchar", tracee.written_bytes);
}

void note_queue_time(Tracee& tracee) {
  if (const auto total = read_queue_time(tracee.tid))
    tracee.process->used.counters.add(Counter::queue_ns,
                                      (*total - std::exchange(tracee.queued, *total)).count());
}

}  // namespace

Tracer::Tracer(const WatchRequest& watch, const EventSink& sink)
    : options_(watch.options), sink_(sink), calls_(watch.options, sink) {
  require_own_procfs();
  if (ptrace(PTRACE_SEIZE, watch.command, 0, kOptions | (options_.seccomp ? PTRACE_O_TRACESECCOMP : 0)) != 0)
    throw seize_error(watch.command, errno);
  tracees_[watch.command] = {
      watch.command, std::make_shared<TracedProcess>(TracedProcess{kFirstProcess, watch.command, false})};
}

// Waking a sleeping tracer can cost more than the rest of a stop, above all in a virtual machine. So the
// tracer spins briefly before it sleeps. If spinning keeps finding nothing, the build needs the CPU or is
// computing, and the tracer backs off exponentially.
std::optional<siginfo_t> Tracer::wait() {
  siginfo_t wait_info{};
  if (waits_before_spin_ > 0) {
    --waits_before_spin_;
  } else {
    const Nanos limit = monotonic_now() + kSpin;
    bool found_none = false;
    while (waitid(P_ALL, 0, &wait_info, kPeek | WNOHANG) == 0 && wait_info.si_pid == 0 &&
           monotonic_now() < limit)
      found_none = true;
    if (wait_info.si_pid != 0) {
      if (found_none) backoff_ /= 2;
      return wait_info;
    }
    waits_before_spin_ = backoff_;
    backoff_ = std::min(2 * backoff_ + 1, kMaxBackoff);
  }
  while (waitid(P_ALL, 0, &wait_info, kPeek) != 0) {
    if (errno != EINTR) return std::nullopt;
  }
  return wait_info;
}

// waitid always returns the newest thread that has an event, so a thread that spins on a call could starve
// the one that it waits for. Periodically, therefore, every thread is polled.
void Tracer::handle(const siginfo_t& wait_info) {
  handle_one(wait_info);
  if (++stops_since_round_ < 64 * tracees_.size()) return;
  stops_since_round_ = 0;
  std::vector<pid_t> everyone;
  everyone.reserve(tracees_.size());
  for (const auto& each : tracees_) everyone.push_back(each.first);
  for (const pid_t tid : everyone) {
    siginfo_t more{};
    if (waitid(P_PID, static_cast<id_t>(tid), &more, kPeek | WNOHANG) == 0 && more.si_pid != 0)
      handle_one(more);
  }
}

void Tracer::handle_one(const siginfo_t& wait_info) {
  const pid_t tid = wait_info.si_pid;
  const auto known = tracees_.find(tid);
  Tracee& tracee = known != tracees_.end() ? known->second : adopt_early(tid);
  if (wait_info.si_code == CLD_TRAPPED || wait_info.si_code == CLD_STOPPED)
    return stopped(tracee, wait_info.si_status);
  ended(tracee, wait_status_of(wait_info));
  // Only when the tracer reaps the thread is its real parent notified.
  siginfo_t reaped{};
  waitid(P_PID, static_cast<id_t>(tid), &reaped, WEXITED | WNOHANG | __WALL);
}

void Tracer::stopped(Tracee& tracee, int status) {
  const int signal = status & 0xff;
  switch (status >> 8) {
    case 0:
      if (signal != kCallStop) return resume(tracee, signal);
      at_call(tracee);
      break;
    case PTRACE_EVENT_SECCOMP:
      at_call(tracee);
      break;
    case PTRACE_EVENT_FORK:
      forked(tracee);
      note_copy(tracee);
      break;
    case PTRACE_EVENT_VFORK:
    case PTRACE_EVENT_CLONE:
      forked(tracee);
      break;
    case PTRACE_EVENT_EXEC:
      return resume(executed(tracee.tid), 0);
    case PTRACE_EVENT_EXIT:
      note_peak(tracee);
      note_io(tracee);
      at_exit(tracee);
      // If another thread is in an exec, the leader's end will not be reported.
      if (tracee.tid == tracee.process->pid && tracee.process->threaded) note_queue_time(tracee);
      break;
    default:
      if (signal == SIGTRAP) break;
      ptrace(PTRACE_LISTEN, tracee.tid, 0, 0);  // A job-control stop: leave the thread stopped.
      return;
  }
  resume(tracee, 0);
}

void Tracer::resume(const Tracee& tracee, int signal) const {
  const bool stop_at_calls =
      options_.seccomp ? tracee.call != nullptr
                       : measures_of(options_.detail).has(Measure::lookup_counts) && tracee.process->started;
  ptrace(stop_at_calls ? PTRACE_SYSCALL : PTRACE_CONT, tracee.tid, 0, static_cast<long>(signal));
}

void Tracer::at_call(Tracee& tracee) {
  __ptrace_syscall_info call{};
  if (ptrace(PTRACE_GET_SYSCALL_INFO, tracee.tid, sizeof call, &call) <= 0) return;
  const Abi abi = (call.arch & __AUDIT_ARCH_64BIT) != 0 ? Abi::native : Abi::compat;
  if (call.op == PTRACE_SYSCALL_INFO_EXIT) {
    calls_.leave(tracee, abi == Abi::compat ? static_cast<int32_t>(call.exit.rval) : call.exit.rval);
  } else if (call.op != PTRACE_SYSCALL_INFO_NONE) {
    calls_.enter(tracee, abi, call.entry.nr, call.entry.args);  // A seccomp stop has the same layout.
    // The last chance to read this program's peak memory. Before a first exec, the memory is the parent's.
    if (tracee.call->family == Family::exec && tracee.process->execed) note_peak(tracee);
  }
}

// What is left of a killed process's memory says nothing of what it held.
void Tracer::at_exit(const Tracee& tracee) {
  TracedProcess& process = *tracee.process;
  unsigned long wait_status = 0;
  ptrace(PTRACE_GETEVENTMSG, tracee.tid, 0, &wait_status);
  if (wait_status == SIGKILL || !process.started) return;
  if (const auto held = process.execed ? read_memory_change(process) : std::nullopt)
    sink_(process.event(*held));
  process.exiting = !process.threaded;
}

// The tracer waits meanwhile, so this takes at most a twentieth of the time.
void Tracer::poll_memory() {
  constexpr std::chrono::milliseconds kShortestPeriod(20);
  const Nanos start = monotonic_now();
  if (start < next_poll_) return;
  oom_counter_.forget_old_kills();
  // A share of pages that moves from one process to another must not count for both, so falls are sent first.
  std::vector<Event> rises;
  for (auto& [tid, tracee] : tracees_) {
    TracedProcess& process = *tracee.process;
    const int64_t before = process.reported_bytes;
    const bool freeing = process.exiting || (tracee.call != nullptr && tracee.call->family == Family::exec);
    const auto held =
        tid == process.pid && process.started ? read_memory_change(process, freeing) : std::nullopt;
    if (held && process.reported_bytes > before) {
      rises.push_back(process.event(*held));
    } else if (held) {
      sink_(process.event(*held));
    }
  }
  for (Event& event : rises) sink_(std::move(event));
  next_poll_ = start + std::max<Nanos>(kShortestPeriod, 20 * (monotonic_now() - start));
}

void Tracer::note_copy(const Tracee& parent) {
  parent.process->shares_by_fork = true;
  const auto child = tracees_.find(event_pid(parent.tid));
  if (child != tracees_.end() && !child->second.process->execed) child->second.process->shares_by_fork = true;
}

void Tracer::forked(const Tracee& parent) {
  const pid_t child = event_pid(parent.tid);
  if (child == 0 || early_.erase(child) > 0) return;
  adopt(child, &parent, tgkill(parent.process->pid, child, 0) == 0 || errno != ESRCH);
}

// Adopts a thread that stopped before its creator's fork event arrived. Waiting for that event could hang the
// build, since a creator that is killed never reports it.
Tracee& Tracer::adopt_early(pid_t tid) {
  early_.insert(tid);
  const std::string status = read_file(proc_path(tid, "status")).value_or("");
  const bool thread = keyed_number(status, "Tgid").value_or(tid) != tid;
  const auto creator =
      tracees_.find(static_cast<pid_t>(keyed_number(status, thread ? "Tgid" : "PPid").value_or(0)));
  return creator != tracees_.end() ? adopt(tid, &creator->second, thread) : adopt(tid, nullptr, false);
}

Tracee& Tracer::adopt(pid_t tid, const Tracee* creator, bool thread) {
  if (thread) {
    creator->process->threaded = true;
    sink_(creator->process->event(ThreadStarted{}));
    return tracees_[tid] = {tid, creator->process};
  }
  const auto child = std::make_shared<TracedProcess>(TracedProcess{++last_key_, tid});
  if (creator != nullptr) {
    calls_.update_directory(*creator);
    child->cwd = creator->process->cwd;
    child->under_make = creator->process->make || creator->process->under_make;
  }
  sink_(child->event(Forked{creator != nullptr ? creator->process->key : 0, std::nullopt}));
  return tracees_[tid] = {tid, child};
}

Tracee& Tracer::executed(pid_t pid) {
  // If the exec changed the thread's id, the kernel accepts no request until this event has been consumed.
  siginfo_t collected{};
  waitid(P_PID, static_cast<id_t>(pid), &collected, WSTOPPED | WNOHANG | __WALL);
  Tracee& tracee = tracees_.at(pid);
  TracedProcess& process = *tracee.process;
  // A thread that is not the leader takes the leader's id, and the leader's end is never reported.
  if (const auto former = tracees_.find(event_pid(pid)); former != tracees_.end() && former->first != pid) {
    calls_.abandon(tracee);
    sink_(process.event(ThreadGone{}));
    tracee = former->second;
    tracee.tid = pid;
    tracees_.erase(former);
  }
  const auto stat = read_stat(pid);
  if (process.execed || !process.started) {
    note_io(tracee);
    note_queue_time(tracee);
  }
  if (process.execed) forward_usage(process, stat);
  if (!std::exchange(process.started, true)) {
    if (stat) process.meter.advance(pid, *stat);
    process.used = {};
    if (measures_of(options_.detail).has(Measure::call_counts)) tracee.call = &syscall_named("execve");
  }
  Executed program = stat ? read_program(pid, *stat, options_) : Executed{};
  if (measures_of(options_.detail).has(Measure::files)) read_standard_streams(pid, program);
  process.execed = true;
  process.make = is_make(base_name(program.path)) || is_make(program.file_name);
  process.checks_files = process.make || checks_files(base_name(program.path));
  process.reported_bytes = 0;
  process.shares_by_fork = false;
  calls_.update_directory(tracee, true);
  sink_(process.event(std::move(program)));
  calls_.maybe_send_file(tracee, "exe", FilesUsed::How::executed);
  return tracee;
}

void Tracer::forward_usage(TracedProcess& process, const std::optional<ProcStat>& stat) {
  if (!process.started) return;
  UsageDelta used = calls_.take_used(process);
  if (stat) used.counters += process.meter.advance(process.pid, *stat);
  sink_(process.event(std::move(used)));
}

// A leader's end is reported last, when the whole process has ended.
void Tracer::ended(Tracee& tracee, int wait_status) {
  TracedProcess& process = *tracee.process;
  calls_.abandon(tracee);
  note_queue_time(tracee);
  if (tracee.tid == process.pid) forward_usage(process, read_stat(process.pid));
  if (wait_status == SIGKILL && !process.oom_killed) process.oom_killed = oom_counter_.claim_kill();
  sink_(process.event(ThreadExited{wait_status, "", wait_status == SIGKILL ? process.oom_killed : false}));
  sink_(process.event(ThreadGone{}));
  const pid_t tid = tracee.tid;  // A copy, since the entry holds the tracee.
  tracees_.erase(tid);
}

void Tracer::report_live() {
  for (auto& [tid, tracee] : tracees_) {
    calls_.abandon(tracee);
    note_io(tracee);
    note_queue_time(tracee);
    note_peak(tracee);
  }
  for (auto& [tid, tracee] : tracees_) {
    if (tid == tracee.process->pid) forward_usage(*tracee.process, read_stat(tid));
  }
}

}  // namespace ktrace::capture
