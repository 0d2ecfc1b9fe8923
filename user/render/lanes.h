// Gives each of some intervals the lowest lane that is free.
#pragma once

#include <queue>

#include "base/clock.h"

namespace ktrace::render {

class Lanes {
 public:
  // Intervals that come in order of starting get the fewest lanes.
  size_t take(Nanos start, Nanos end) {
    for (; !busy_.empty() && busy_.top().first <= start; busy_.pop()) free_.push(busy_.top().second);
    size_t lane = ends_.size();
    if (free_.empty() || ends_[free_.top()] > start) {
      ends_.emplace_back();
    } else {
      lane = free_.top();
      free_.pop();
    }
    busy_.emplace(ends_[lane] = end, lane);
    return lane;
  }

 private:
  template <typename T>
  using Lowest = std::priority_queue<T, std::vector<T>, std::greater<>>;

  std::vector<Nanos> ends_;
  Lowest<std::pair<Nanos, size_t>> busy_;
  Lowest<size_t> free_;
};

}  // namespace ktrace::render
