// Most of `diff`'s time goes on reading each build, so the two are read at once.
#pragma once

#include <array>
#include <cstddef>
#include <future>

namespace ktrace::analyze {

// Calls `work` with 0, for the old side, and on another thread with 1; if no thread can start, one after the
// other. If both throw, the old side's error is the one that is passed on.
template <typename Work>
auto on_both_sides(const Work& work) {
  auto second = std::async(std::launch::async | std::launch::deferred, work, size_t{1});
  auto first = work(size_t{0});
  return std::array{std::move(first), second.get()};
}

}  // namespace ktrace::analyze
