// Runs the command of --on-rotate on each closed segment, one at a time, on a thread of its own.
// A segment that has been shipped is made read-only, so that the next recorder knows which have not.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>
#include <thread>

#include "base/clock.h"

namespace ktrace::record {

// True if the segment is there, and has not been marked as shipped.
bool is_unshipped(const std::string& path);

class Shipper {
 public:
  // The command gets the priority that the caller has now.
  explicit Shipper(std::string command);
  // Waits a while for what is still to be shipped. A command that is still running is left to run.
  ~Shipper();
  Shipper(const Shipper&) = delete;
  Shipper& operator=(const Shipper&) = delete;

  // Does nothing if the segment has been shipped.
  void ship(std::string path);
  // Gives up on a file that has to be thinned or deleted. False, and nothing is done, if the command is
  // running on it or has shipped it.
  bool withdraw(const std::string& path);
  // Logs and counts a failure.
  void fail(const std::string& path, const std::string& reason);

  [[nodiscard]] int64_t failures() const { return failures_; }

 private:
  void ship_until_stopped();
  // Gives the reason for a failure, or "".
  std::string run_on(const std::string& path);
  [[nodiscard]] bool past_deadline() const { return monotonic_now() > deadline_.load(); }

  std::string command_;
  std::mutex mutex_;  // Guards the two queues and `in_flight_`.
  std::condition_variable wake_;
  std::deque<std::string> waiting_;
  std::string in_flight_;
  std::deque<std::string> failed_;  // These are tried again after the next success.
  std::atomic<Nanos> deadline_ = Nanos::max();
  std::atomic<int64_t> failures_ = 0;
  std::thread thread_;
};

}  // namespace ktrace::record
