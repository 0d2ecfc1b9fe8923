// Measures a signal to self: the kill call, the handler's frame, and rt_sigreturn.
#include <unistd.h>

#include <csignal>

#include "bench/catalog.h"

namespace ktrace::bench {
namespace {

volatile sig_atomic_t handled = 0;

void signal_self(Round& round) {
  signal(SIGUSR1, [](int /*number*/) { handled = 1; });
  const pid_t self = getpid();
  round.repeat([&] {
    handled = 0;
    return kill(self, SIGUSR1) == 0 && handled == 1;
  });
}

}  // namespace

Experiment signal_tax() {
  const Group group{{timed("signal to self", Scale::ns, 1165, signal_self)}};
  return {"T6", "What does a signal cost, with its handler?", {group}};
}

}  // namespace ktrace::bench
