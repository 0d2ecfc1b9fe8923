// The parts of a build that make up one finding's cost: their sums, and the costliest few by name.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/clock.h"

namespace ktrace::analyze {

class Contributors {
 public:
  // `cpu` and `wait` are what the part costs.
  void add(std::string description, Nanos cpu, Nanos wait = {});

  [[nodiscard]] bool empty() const { return count_ == 0; }
  [[nodiscard]] Nanos cpu() const { return cpu_; }
  [[nodiscard]] Nanos wait() const { return wait_; }
  [[nodiscard]] Nanos cost() const { return cpu_ + wait_; }
  // The description of the costliest part, of which there must be one.
  [[nodiscard]] const std::string& costliest() const { return costliest_.front().second; }

  // The costliest few, each with its cost, and a count of the rest.
  [[nodiscard]] std::string text() const;

 private:
  std::vector<std::pair<Nanos, std::string>> costliest_;  // In falling order; of equals, the first added.
  int64_t count_ = 0;
  Nanos cpu_{}, wait_{};
};

// Traced text, made printable and cut to a length that leaves room for the rest of a sentence.
std::string excerpt(std::string_view text);

std::string human_time(Nanos time);
std::string share_of(Nanos part, Nanos whole);

}  // namespace ktrace::analyze
