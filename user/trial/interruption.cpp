#include "trial/interruption.h"

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

#include "base/clock.h"

namespace ktrace::trial {
namespace {

constexpr std::array kCaughtSignals = {SIGINT, SIGTERM, SIGHUP, SIGCONT};

std::atomic<int> caught_signal = 0;
std::atomic<Nanos> first_caught;
std::atomic<pid_t> current_child = 0;
std::atomic<bool> continued = false;

void on_signal(int number, siginfo_t* details, void* /*context*/) {
  if (number == SIGCONT) {
    continued = true;
    return;
  }
  const int saved = errno;
  // Some programs send one signal twice: to a process, and to its group.
  const Nanos now = monotonic_now();
  if (caught_signal.exchange(number) == 0) first_caught = now;
  const bool insists = now - first_caught.load() > std::chrono::seconds(1);
  if (const pid_t child = current_child; child > 0 && (insists || details->si_code != SI_KERNEL))
    kill(child, insists ? SIGKILL : number);
  errno = saved;
}

void replace_handlers(const struct sigaction& action) {
  for (const int number : kCaughtSignals) {
    struct sigaction before {};
    sigaction(number, nullptr, &before);
    if (before.sa_handler != SIG_IGN) sigaction(number, &action, nullptr);
  }
}

}  // namespace

void catch_interruptions() {
  struct sigaction action {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  replace_handlers(action);
}

void stop_catching_interruptions() { replace_handlers({}); }

int interruption() { return caught_signal; }

void forward_interruptions_to(pid_t child) {
  current_child = child;
  if (child > 0 && caught_signal != 0) kill(child, caught_signal);
}

bool was_suspended() { return continued.exchange(false); }

}  // namespace ktrace::trial
