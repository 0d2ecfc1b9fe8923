// Sleeping processes to be counted. They share our memory, which makes ten thousand of them cheap; to /proc,
// taskstats and a cgroup each is a process like any other.
#pragma once

#include <array>
#include <span>

#include "base/handle.h"
#include "bench/rigs/memory.h"

namespace ktrace::bench {

// Starts processes that share our memory. Their `work` may call only what needs no lock and no errno.
class Stacks {
 public:
  explicit Stacks(size_t count);

  pid_t start(size_t index, int (*work)(void*), void* argument, int flags = 0);

 private:
  Mapping memory_;
};

class Crowd {
 public:
  // If `penned`, they get cgroups of their own beneath ours, where that is allowed. They end with this
  // process.
  Crowd(Site& site, size_t count, bool penned);

  // In rising order.
  [[nodiscard]] const std::vector<pid_t>& pids() const { return pids_; }

  // Times the opening, reading and closing of each one's /proc/PID/stat.
  void sweep(Round& round) const;

  // The same for the three totals of their cgroup.
  void read_totals(Round& round) const;

 private:
  Stacks stacks_;
  std::vector<pid_t> pids_;
  std::array<std::string, 3> totals_;  // Empty where there is no such file.
  bool own_totals_ = true;
};

Shared<Crowd> crowd_of(size_t count, bool penned);

// One open, read and close. Empty if any fails.
std::string_view read_small(const char* path, std::span<char> room, int folder = -1);

}  // namespace ktrace::bench
