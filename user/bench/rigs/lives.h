// A process that starts others whose lifetimes are known, and notes when each asked to be born, to exec and
// to end.
//
// A batch has three stretches: long lives begin and exec; short ones come and go; the long ones are killed.
#pragma once

#include <array>
#include <random>
#include <span>

#include "bench/rigs/children.h"
#include "bench/rigs/crowd.h"

namespace ktrace::bench {

inline constexpr std::array<Nanos, 4> kLifetimes = {
    std::chrono::microseconds(500), std::chrono::milliseconds(5), std::chrono::milliseconds(50),
    std::chrono::milliseconds(400)};

enum Moment : uint8_t { kFork, kExec, kExit, kMoments };
using Moments = std::array<Nanos, kMoments>;

struct Life {
  Nanos lifetime{}, due{};
  pid_t pid = 0, parent = 0;
  const char* program = nullptr;  // Of a long one.
  Moments asked{};
};

class Lives {
 public:
  explicit Lives(Site& site);

  [[nodiscard]] pid_t pid() const { return driver_->pid(); }

  void start_batch();

  // Becomes readable when the last has ended.
  [[nodiscard]] int descriptor() const { return line_.get(); }

  // Call then.
  std::span<const Life> finish_batch();

 private:
  void drive(const Fd& line);

  std::string sleep_;
  Nanos stretch_;
  size_t long_ones_;
  Mapping shared_;
  std::span<Life> lives_;
  std::mt19937 random_{1};
  Fd line_;
  std::optional<Child> driver_;
};

}  // namespace ktrace::bench
