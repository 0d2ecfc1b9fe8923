// Forwards signals to the wrapped command, so that each reaches it exactly once.
//
// ktrace and the command are in one process group. A signal sent to the group, such as Ctrl-C, has reached
// the command already; one sent to ktrace alone must be passed on. The two look alike, so a third process in
// the group, the witness, only reports whether it got the signal too.
#pragma once

#include <sys/types.h>

#include <optional>

#include "base/clock.h"
#include "base/handle.h"

namespace ktrace::record {

class SignalRelay {
 public:
  // Forks, and blocks signals for threads to inherit: construct it before any thread.
  explicit SignalRelay(pid_t command);
  ~SignalRelay();
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;

  // Sleeps until a signal comes, `descriptor` is readable or `timeout` has passed, and handles the signals
  // that are waiting. Gives the command's wait status once it has ended.
  std::optional<int> wait(int descriptor, std::chrono::milliseconds timeout);

  // Once the command has ended: its CPU time, with that of all the children that were waited for.
  [[nodiscard]] Nanos command_cpu() const { return command_cpu_; }

 private:
  void relay(int number);
  void reap();
  bool witness_saw(int number);

  pid_t command_;
  pid_t witness_ = -1;
  Fd witness_socket_;
  Fd signals_;
  int pending_stop_signal_ = 0;
  Nanos stop_signal_time_{};
  bool command_stopped_ = false;
  std::optional<int> wait_status_;
  Nanos command_cpu_{};
};

}  // namespace ktrace::record
