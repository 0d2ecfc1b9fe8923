// Order statistics. The list must not be empty.
#pragma once

#include <algorithm>
#include <vector>

namespace ktrace::inline base {

template <typename T>
T median_of(std::vector<T> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

// Uses the nearest-rank method.
template <typename T>
T percentile_of(std::vector<T> values, size_t percent) {
  std::sort(values.begin(), values.end());
  return values[(values.size() * percent + 99) / 100 - 1];
}

}  // namespace ktrace::inline base
