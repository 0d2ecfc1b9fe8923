// The parts of a build that make up one finding's cost: their sums, and the costliest few by name.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/clock.h"

namespace ktrace::analyze {

class Contributors {
 public:
  // `cpu` and `wait` are what the part costs; `needed` is the share of that which would stay after a fix.
  void add(std::string description, Nanos cpu, Nanos wait = {}, double needed = 0);

  [[nodiscard]] bool empty() const { return count_ == 0; }
  [[nodiscard]] Nanos cpu() const { return cpu_; }
  [[nodiscard]] Nanos wait() const { return wait_; }
  [[nodiscard]] Nanos cpu_saving() const { return cpu_saving_; }
  [[nodiscard]] Nanos wait_saving() const { return wait_saving_; }

  // The costliest few, each with its cost, and a count of the rest.
  [[nodiscard]] std::string text() const;

 private:
  std::vector<std::pair<Nanos, std::string>> costliest_;  // In falling order; of equals, the first added.
  int64_t count_ = 0;
  Nanos cpu_{}, wait_{}, cpu_saving_{}, wait_saving_{};
};

// Traced text, made printable and cut to a length that leaves room for the rest of a sentence.
std::string excerpt(std::string_view text);

}  // namespace ktrace::analyze
