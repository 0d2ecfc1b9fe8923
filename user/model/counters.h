// The raw numbers kept for each image. metrics.def lists them.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

namespace ktrace::inline model {

enum class Counter : uint8_t {
#define COUNTER(name, fold) name,
#include "model/metrics.def"
};

inline constexpr auto kCounterNames = std::to_array<std::string_view>({
#define COUNTER(name, fold) #name,
#include "model/metrics.def"
});

// How two values of a counter combine.
enum class Fold : uint8_t { sum, peak };

inline constexpr auto kCounterFolds = std::to_array<Fold>({
#define COUNTER(name, fold) Fold::fold,
#include "model/metrics.def"
});

constexpr std::string_view name_of(Counter counter) { return kCounterNames.at(static_cast<size_t>(counter)); }
constexpr Fold fold_of(Counter counter) { return kCounterFolds.at(static_cast<size_t>(counter)); }

// A counter is absent until something is added to it, if only 0.
class Counters {
 public:
  [[nodiscard]] std::optional<int64_t> operator[](Counter counter) const {
    const auto index = static_cast<size_t>(counter);
    return present_[index] ? std::optional(values_[index]) : std::nullopt;
  }

  // What was not measured reads as 0.
  [[nodiscard]] std::chrono::nanoseconds time(Counter counter) const {
    return std::chrono::nanoseconds((*this)[counter].value_or(0));
  }

  void add(Counter counter, int64_t amount) {
    fold_in(static_cast<size_t>(counter), amount);
    present_[static_cast<size_t>(counter)] = true;
  }

  void set(Counter counter, int64_t value) {
    values_[static_cast<size_t>(counter)] = value;
    present_[static_cast<size_t>(counter)] = true;
  }

  Counters& operator+=(const Counters& other) {
    for (size_t index = 0; index < values_.size(); ++index) fold_in(index, other.values_[index]);
    present_ |= other.present_;
    return *this;
  }

  // Leaves no counter below 0, and none present that was absent.
  void take_away(const Counters& other) {
    for (size_t index = 0; index < values_.size(); ++index)
      values_[index] -= std::min(values_[index], other.values_[index]);
  }

  void erase(Counter counter) {
    values_[static_cast<size_t>(counter)] = 0;
    present_[static_cast<size_t>(counter)] = false;
  }

  // Leaves what `earlier` did not yet hold. A peak is no sum, so it stays.
  [[nodiscard]] Counters since(Counters earlier) const {
    for (size_t index = 0; index < values_.size(); ++index) {
      if (kCounterFolds[index] == Fold::peak) earlier.values_[index] = 0;
    }
    Counters rest = *this;
    rest.take_away(earlier);
    return rest;
  }

  bool operator==(const Counters&) const = default;

 private:
  void fold_in(size_t index, int64_t amount) {
    int64_t& value = values_[index];
    if (kCounterFolds[index] == Fold::peak) {
      value = std::max(value, amount);
    } else if (__builtin_add_overflow(value, amount, &value)) {
      value = INT64_MAX;
    }
  }

  std::array<int64_t, kCounterNames.size()> values_{};  // 0 where absent.
  std::bitset<kCounterNames.size()> present_;
};

}  // namespace ktrace::inline model
