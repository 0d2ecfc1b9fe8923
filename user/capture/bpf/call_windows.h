// Keeps the schedule of --detail light: attaches the hook on calls for one window in each period, and
// detaches it in between. bpf/windows.h is the other half.
//
// The schedule has a thread of its own. An attach or a detach can block for a tenth of a second, behind
// another tracer or a grace period of RCU, while the ring must go on being drained. And a window that opened
// only when the reader was free would not be a random one.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "capture/bpf/probes.h"

namespace ktrace::capture {

class CallWindows {
 public:
  // With `count_all`, every call is counted from the start. News makes `epoll_descriptor` readable.
  CallWindows(Probes& probes, const Costs& costs, int epoll_descriptor, bool count_all);

  // True if, since the last call, a window has ended or `counts_all` has become true.
  bool take_news();

  // Asks that the hook stay attached, and count every call. That begins a little later, and ends at once.
  void want_all(bool wanted);
  [[nodiscard]] bool counts_all() const { return probes_.windows().count_all != 0; }

  // Says that windows were missed, if any were.
  [[nodiscard]] std::optional<Warning> warning() const;

 private:
  // These run on the schedule's thread.
  void keep_schedule(const std::stop_token& stop);
  void count_one_window(const std::stop_token& stop);
  // Answers `want_all` meanwhile. False if the thread is to stop.
  bool wait_until(const std::stop_token& stop, Nanos time);
  bool attach();

  Probes& probes_;
  Fd news_;
  Link hook_;
  std::mutex mutex_;  // Guards `wants_all_`, and changes to the probes' `count_all`.
  std::condition_variable_any wish_changed_;
  bool wants_all_;
  std::atomic<int64_t> missed_windows_ = 0;
  std::atomic<int> attach_errno_ = 0;
  std::jthread thread_;  // Last, so that it stops first.
};

}  // namespace ktrace::capture
