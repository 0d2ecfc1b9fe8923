#include "bench/supervisor.h"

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

constexpr std::chrono::minutes kTimeout{5};
constexpr std::chrono::seconds kGrace{10};
constexpr int kExitFailed = 1, kExitOutOfTime = 2;
// Asks the worker to exit. SIGURG is ignored by default, so it wakes no other process in the group.
constexpr int kStopWorker = SIGURG;

struct {
  pid_t parent;
  std::atomic<size_t> size;
  std::array<pid_t, 16384> pids;
} idle_children;

// Kills the registered children and exits. This is async-signal-safe.
[[noreturn]] void exit_worker(int code) {
  signal(kStopWorker, SIG_DFL);
  for (size_t at = 0; getpid() == idle_children.parent && at < idle_children.size; ++at) {
    kill(idle_children.pids[at], SIGKILL);
    wait_for(idle_children.pids[at]);
  }
  _exit(code);
}

// Returns in the init process of a new pid namespace. When that process ends, the kernel kills all others
// there.
void enter_pid_namespace() {
  if (enter_mount_namespace() != 0 || unshare(CLONE_NEWPID) != 0) return;
  if (const pid_t first = or_throw(fork(), "fork")) record::end_as(wait_for(first));
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  or_throw(mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr), "mount /proc");
}

void prepare_worker(bool own_pid_namespace) {
  sigset_t none{};
  sigprocmask(SIG_SETMASK, &none, nullptr);
  write_all(Fd(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC)).get(), "1000");
  if (own_pid_namespace) enter_pid_namespace();
  idle_children.parent = getpid();
  signal(kStopWorker, [](int /*number*/) { exit_worker(kExitFailed); });
}

// Writes the result of `work`, or the reason for its failure, into `result`.
[[noreturn]] void run_worker(const Fd& result, bool own_pid_namespace,
                             const std::function<std::string()>& work) {
  try {
    prepare_worker(own_pid_namespace);
    exit_worker(write_all(result.get(), work()) ? 0 : kExitFailed);
  } catch (const std::exception& error) {
    write_all(result.get(), error.what());
    exit_worker(kExitFailed);
  }
}

// Returns false on a timeout. The worker is left a zombie, so that its process group's id cannot be reused.
bool wait_for_worker(pid_t worker, int parent_socket, Nanos timeout) {
  sigset_t ended{};
  sigaddset(&ended, SIGCHLD);
  const Fd child_signals(signalfd(-1, &ended, SFD_NONBLOCK));
  std::array<pollfd, 2> watched = {{{parent_socket, POLLIN, 0}, {child_signals.get(), POLLIN, 0}}};
  for (const Nanos limit = monotonic_now() + timeout; monotonic_now() < limit;) {
    siginfo_t state{};
    waitid(P_PID, static_cast<id_t>(worker), &state, WEXITED | WNOHANG | WNOWAIT);
    if (state.si_pid != 0 || watched[0].revents != 0) return true;
    poll(watched.data(), watched.size(), 1000);
    for (signalfd_siginfo info{}; read(child_signals.get(), &info, sizeof info) > 0;) {
    }
  }
  return false;
}

// Returns the worker's wait status. `parent_socket` becomes readable when ktrace ends or is interrupted.
int supervise(pid_t worker, const Fd& parent_socket) {
  const bool late = !wait_for_worker(worker, parent_socket.get(), kTimeout);
  kill(-worker, kStopWorker);
  wait_for_worker(worker, -1, kGrace);
  kill(-worker, SIGKILL);
  const int status = wait_for(worker);
  while (wait(nullptr) > 0) {
  }
  return late ? W_EXITCODE(kExitOutOfTime, 0) : status;
}

[[noreturn]] void run_supervisor(const BenchSettings& settings, const Fd& parent_socket,
                                 const std::function<void(BenchContext&)>& start) {
  setsid();
  prctl(PR_SET_NAME, "bench-keeper");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t all{};
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  int status = W_EXITCODE(kExitFailed, 0);
  {
    const Scratch scratch(settings.dir);
    const pid_t supervisor = getpid(), worker = fork();
    if (worker == 0) {
      die_with_parent(supervisor);
      setpgid(0, 0);
      prctl(PR_SET_NAME, "ktrace-bench");
      close(parent_socket.get());
      BenchContext context(settings, scratch);
      start(context);
    }
    if (worker > 0) {
      setpgid(worker, worker);
      status = supervise(worker, parent_socket);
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

void die_with_parent(pid_t parent) {
  signal(kStopWorker, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(kExitFailed);
}

void kill_serially_at_exit(pid_t child) {
  idle_children.pids.at(idle_children.size) = child;
  ++idle_children.size;
}

StopSignals::StopSignals() {
  sigset_t held{};
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&held, number);
  }
  signals_ = Fd(or_throw(signalfd(-1, &held, SFD_NONBLOCK | SFD_CLOEXEC), "watch for signals"));
  sigprocmask(SIG_BLOCK, &held, &before_);
  signal(SIGCHLD, SIG_DFL);  // If SIGCHLD were ignored, there would be no status to wait for.
}

StopSignals::~StopSignals() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

int StopSignals::caught() {
  for (signalfd_siginfo info{}; read(signals_.get(), &info, sizeof info) > 0;) {
    if (caught_ == 0) caught_ = static_cast<int>(info.ssi_signo);
  }
  return caught_;
}

std::string run_supervised(const BenchSettings& settings, bool own_pid_namespace, StopSignals& stop,
                           const std::function<std::string(BenchContext&)>& work) {
  const Fd result(or_throw(memfd_create("result", MFD_CLOEXEC), "make a memory file"));
  auto sockets = socket_pair(SOCK_SEQPACKET);
  const pid_t supervisor = or_throw(fork(), "fork");
  sockets.at(supervisor == 0 ? 0 : 1) = Fd();
  if (supervisor == 0)
    run_supervisor(settings, sockets[1], [&](BenchContext& context) {
      run_worker(result, own_pid_namespace, [&] { return work(context); });
    });
  std::array<pollfd, 2> watched = {{{sockets[0].get(), POLLIN, 0}, {stop.descriptor(), POLLIN, 0}}};
  while (poll(watched.data(), watched.size(), -1) < 0 && errno == EINTR) {
  }
  sockets[0] = Fd();
  const int status = wait_for(supervisor);
  lseek(result.get(), 0, SEEK_SET);
  std::string output_text = read_all(result, SIZE_MAX).value_or("");
  if (status == 0) return output_text;
  if (stop.caught() != 0) throw Error("the run was interrupted");
  if (WIFSIGNALED(status))
    throw Error(fmt::format("its process was ended by a signal: {}", strsignal(WTERMSIG(status))));
  if (WEXITSTATUS(status) == kExitOutOfTime)
    throw Error(fmt::format("it was stopped after {} minutes", kTimeout.count()));
  throw Error(output_text.empty() ? "its process could not be started" : output_text);
}

}  // namespace ktrace::bench
