#include "bench/keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <atomic>
#include <cstring>

#include "base/files.h"
#include "bench/experiment.h"
#include "bench/scratch.h"
#include "record/command.h"

namespace ktrace::bench {
namespace {

constexpr std::chrono::minutes kPatience{5};
constexpr std::chrono::seconds kGrace{10};
constexpr int kExitFailed = 1, kExitOutOfTime = 2;
// Asks the worker to leave. It is ignored by default, so it wakes nobody else in the process group.
constexpr int kLeave = SIGURG;

struct {
  pid_t parent;
  std::atomic<size_t> size;
  std::array<pid_t, 16384> pids;
} in_turn;

// Safe in a signal handler.
[[noreturn]] void leave(int code) {
  signal(kLeave, SIG_DFL);
  for (size_t at = 0; getpid() == in_turn.parent && at < in_turn.size; ++at) {
    kill(in_turn.pids[at], SIGKILL);
    wait_for(in_turn.pids[at]);
  }
  _exit(code);
}

// Returns in the namespace's first process, whose end is that of all in it.
void enter_pid_namespace() {
  if (enter_mount_namespace() != 0 || unshare(CLONE_NEWPID) != 0) return;
  if (const pid_t first = must(fork(), "fork")) record::end_as(wait_for(first));
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  must(mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr), "mount /proc");
}

void prepare_worker(bool own_pids) {
  sigset_t none{};
  sigprocmask(SIG_SETMASK, &none, nullptr);
  write_all(Fd(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC)).get(), "1000");
  if (own_pids) enter_pid_namespace();
  in_turn.parent = getpid();
  signal(kLeave, [](int /*number*/) { leave(kExitFailed); });
}

// What the worker gave, or why it failed, goes into `result`.
[[noreturn]] void be_worker(const Fd& result, bool own_pids, const std::function<std::string()>& work) {
  try {
    prepare_worker(own_pids);
    leave(write_all(result.get(), work()) ? 0 : kExitFailed);
  } catch (const std::exception& error) {
    write_all(result.get(), error.what());
    leave(kExitFailed);
  }
}

// False if time ran out. The worker is left a zombie, so that its process group's number is still its own.
bool outwait(pid_t worker, int lifeline, Nanos patience) {
  sigset_t ended{};
  sigaddset(&ended, SIGCHLD);
  const Fd news(signalfd(-1, &ended, SFD_NONBLOCK));
  std::array<pollfd, 2> watched = {{{lifeline, POLLIN, 0}, {news.get(), POLLIN, 0}}};
  for (const Nanos limit = monotonic_now() + patience; monotonic_now() < limit;) {
    siginfo_t state{};
    waitid(P_PID, static_cast<id_t>(worker), &state, WEXITED | WNOHANG | WNOWAIT);
    if (state.si_pid != 0 || watched[0].revents != 0) return true;
    poll(watched.data(), watched.size(), 1000);
    for (signalfd_siginfo heard{}; read(news.get(), &heard, sizeof heard) > 0;) {
    }
  }
  return false;
}

// Gives the worker's wait status. The `lifeline` becomes readable when ktrace ends, or has had enough.
int keep(pid_t worker, const Fd& lifeline) {
  const bool late = !outwait(worker, lifeline.get(), kPatience);
  kill(-worker, kLeave);
  outwait(worker, -1, kGrace);
  kill(-worker, SIGKILL);
  const int status = wait_for(worker);
  while (wait(nullptr) > 0) {
  }
  return late ? W_EXITCODE(kExitOutOfTime, 0) : status;
}

[[noreturn]] void be_keeper(const Setting& setting, const Fd& lifeline,
                            const std::function<void(Site&)>& start) {
  setsid();
  prctl(PR_SET_NAME, "bench-keeper");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t all{};
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  int status = W_EXITCODE(kExitFailed, 0);
  {
    const Scratch scratch(setting.dir);
    const pid_t keeper = getpid(), worker = fork();
    if (worker == 0) {
      die_with(keeper);
      setpgid(0, 0);
      prctl(PR_SET_NAME, "ktrace-bench");
      close(lifeline.get());
      Site site(setting, scratch);
      start(site);
    }
    if (worker > 0) {
      setpgid(worker, worker);
      status = keep(worker, lifeline);
    }
  }
  record::end_as(status);
}

}  // namespace

int wait_for(pid_t child) {
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

void die_with(pid_t parent) {
  signal(kLeave, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(kExitFailed);
}

void end_in_turn(pid_t child) {
  in_turn.pids.at(in_turn.size) = child;
  ++in_turn.size;
}

StopSignals::StopSignals() {
  sigset_t held{};
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&held, number);
  }
  signals_ = Fd(must(signalfd(-1, &held, SFD_NONBLOCK | SFD_CLOEXEC), "watch for signals"));
  sigprocmask(SIG_BLOCK, &held, &before_);
  signal(SIGCHLD, SIG_DFL);  // If it was ignored, there would be no status to wait for.
}

StopSignals::~StopSignals() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

int StopSignals::caught() {
  for (signalfd_siginfo heard{}; read(signals_.get(), &heard, sizeof heard) > 0;) {
    if (caught_ == 0) caught_ = static_cast<int>(heard.ssi_signo);
  }
  return caught_;
}

std::string run_kept(const Setting& setting, bool own_pids, StopSignals& stop,
                     const std::function<std::string(Site&)>& work) {
  const Fd result(must(memfd_create("result", MFD_CLOEXEC), "make a memory file"));
  auto line = socket_pair(SOCK_SEQPACKET);
  const pid_t keeper = must(fork(), "fork");
  line.at(keeper == 0 ? 0 : 1) = Fd();
  if (keeper == 0)
    be_keeper(setting, line[1], [&](Site& site) { be_worker(result, own_pids, [&] { return work(site); }); });
  std::array<pollfd, 2> watched = {{{line[0].get(), POLLIN, 0}, {stop.descriptor(), POLLIN, 0}}};
  while (poll(watched.data(), watched.size(), -1) < 0 && errno == EINTR) {
  }
  line[0] = Fd();
  const int status = wait_for(keeper);
  lseek(result.get(), 0, SEEK_SET);
  std::string said = read_all(result, SIZE_MAX).value_or("");
  if (status == 0) return said;
  if (stop.caught() != 0) throw Error("the run was interrupted");
  if (WIFSIGNALED(status))
    throw Error(fmt::format("its process was ended by a signal: {}", strsignal(WTERMSIG(status))));
  if (WEXITSTATUS(status) == kExitOutOfTime)
    throw Error(fmt::format("it was stopped after {} minutes", kPatience.count()));
  throw Error(said.empty() ? "its process could not be started" : said);
}

}  // namespace ktrace::bench
