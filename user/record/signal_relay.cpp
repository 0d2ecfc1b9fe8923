#include "record/signal_relay.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "base/error.h"
#include "base/files.h"

namespace ktrace::record {
namespace {

using namespace std::chrono_literals;

// A command that stops this soon after a Ctrl-Z has stopped because of it.
constexpr Nanos kMaxStopDelay = 5s;

sigset_t set_of(std::initializer_list<int> numbers) {
  sigset_t set{};
  sigemptyset(&set);
  for (const int number : numbers) sigaddset(&set, number);
  return set;
}

// All signals but those that report a fault in ktrace itself.
sigset_t handled_signals() {
  sigset_t set{};
  sigfillset(&set);
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGPIPE, SIGXFSZ})
    sigdelset(&set, number);
  return set;
}

[[noreturn]] void run_witness(int socket) {
  // Under ktrace's name, `pkill ktrace` would look like a signal to the whole group.
  prctl(PR_SET_NAME, "signal-witness");
  dup2(socket, STDIN_FILENO);
  closefrom(STDOUT_FILENO);
  int number = 0;
  while (read(STDIN_FILENO, &number, sizeof number) == sizeof number) {
    const sigset_t only = set_of({number});
    const timespec no_time{};
    const int answer = sigtimedwait(&only, nullptr, &no_time) == number ? number : -number;
    send(STDIN_FILENO, &answer, sizeof answer, MSG_NOSIGNAL);
  }
  _exit(0);
}

// The shell waits for ktrace, not for the command, so ktrace must stop too for the shell to get the terminal
// back.
void stop_self(int number) {
  const sigset_t only = set_of({number});
  signal(number, SIG_DFL);
  raise(number);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  pthread_sigmask(SIG_BLOCK, &only, nullptr);
}

}  // namespace

SignalRelay::SignalRelay(pid_t command) : command_(command) {
  // A closed pipe or a file size limit must fail a write, not end the recording.
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  const sigset_t handled = handled_signals();
  pthread_sigmask(SIG_BLOCK, &handled, nullptr);
  signals_ = Fd(signalfd(-1, &handled, SFD_NONBLOCK | SFD_CLOEXEC));
  if (!signals_) throw system_error("cannot watch for signals", errno);
  auto [parent_end, child_end] = socket_pair(SOCK_SEQPACKET);
  witness_socket_ = std::move(parent_end);
  const timeval timeout{1, 0};
  setsockopt(witness_socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  witness_ = fork();
  if (witness_ < 0) throw system_error("cannot fork", errno);
  if (witness_ == 0) {
    witness_socket_ = Fd();
    run_witness(child_end.get());
  }
}

SignalRelay::~SignalRelay() {
  if (witness_ < 0) return;
  kill(witness_, SIGKILL);
  waitpid(witness_, nullptr, 0);
}

// The kernel signals a group's newest member first, so the witness has a signal before ktrace does.
bool SignalRelay::witness_saw(int number) {
  if (send(witness_socket_.get(), &number, sizeof number, MSG_NOSIGNAL | MSG_DONTWAIT) < 0) return false;
  int answer = 0;
  while (recv(witness_socket_.get(), &answer, sizeof answer, 0) == sizeof answer) {
    if (answer == number || answer == -number) break;  // Others answer earlier queries.
  }
  return answer == number;
}

void SignalRelay::relay(int number) {
  const bool reached_command = witness_saw(number) && getpgid(command_) == getpgrp();
  if (!reached_command) kill(command_, number);
  if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU) {
    pending_stop_signal_ = number;
    stop_signal_time_ = monotonic_now();
  }
  if (number == SIGCONT) pending_stop_signal_ = 0;
}

// Process 1 of a container is the parent of every orphan in it.
void SignalRelay::reap() {
  const pid_t whom = getpid() == 1 ? -1 : command_;
  int status = 0;
  rusage usage{};
  for (pid_t pid = 0;
       !wait_status_ && (pid = wait4(whom, &status, WNOHANG | WUNTRACED | WCONTINUED, &usage)) > 0;) {
    const bool ended = WIFEXITED(status) || WIFSIGNALED(status);
    if (pid == witness_ && ended) witness_ = -1;
    if (pid != command_) continue;
    command_stopped_ = WIFSTOPPED(status);
    if (!ended) continue;
    wait_status_ = status;
    command_cpu_ = cpu_of(usage);
  }
}

std::optional<int> SignalRelay::wait(int descriptor, std::chrono::milliseconds timeout) {
  std::array<pollfd, 2> watched = {{{signals_.get(), POLLIN, 0}, {descriptor, POLLIN, 0}}};
  poll(watched.data(), watched.size(), static_cast<int>(timeout.count()));
  if (watched[0].revents == 0 && !command_stopped_) return wait_status_;
  signalfd_siginfo info{};
  while (!wait_status_ && read(signals_.get(), &info, sizeof info) == sizeof info) {
    if (info.ssi_signo != SIGCHLD) relay(static_cast<int>(info.ssi_signo));
  }
  reap();
  // If someone stopped the command alone, they will continue it alone, and nobody would continue ktrace.
  if (command_stopped_ && pending_stop_signal_ != 0 && monotonic_now() - stop_signal_time_ < kMaxStopDelay) {
    stop_self(std::exchange(pending_stop_signal_, 0));
  }
  return wait_status_;
}

}  // namespace ktrace::record
