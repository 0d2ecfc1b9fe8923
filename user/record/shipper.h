// Runs the command of --on-rotate on each closed segment, one at a time, on a thread of its own.
// One that has been shipped is made read-only, so that the next recorder knows which have not.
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

  // Does nothing if it has been shipped.
  void ship(std::string path);
  // Gives up on a segment that has to be deleted. False, and nothing is done, if the command is running on it
  // or has shipped it.
  bool withdraw(const std::string& path);

  [[nodiscard]] int64_t failures() const { return failures_; }

 private:
  void work();
  // Empty if it succeeded.
  std::string run_on(const std::string& path);
  void fail(const std::string& path, const std::string& reason);
  [[nodiscard]] bool out_of_time() const { return monotonic_now() > deadline_.load(); }

  std::string command_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::string> waiting_;
  std::string in_flight_;
  std::deque<std::string> failed_;  // These are tried again after the next success.
  std::atomic<Nanos> deadline_ = Nanos::max();
  std::atomic<int64_t> failures_ = 0;
  std::thread thread_;
};

}  // namespace ktrace::record
