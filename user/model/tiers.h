// As a live recorder's segments age, they are thinned: first to sums by recipe, then to sums by package run.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/clock.h"

namespace ktrace::inline model {

// The finest rows that a segment still has. Each tier also has the rows of those after it.
enum class Tier : uint8_t { processes, recipes, packages };
inline constexpr std::array kTiers = {Tier::processes, Tier::recipes, Tier::packages};
// Each is named as its finest view is.
inline constexpr auto kTierNames = std::to_array<std::string_view>({"process", "recipe", "package"});

constexpr std::string_view name_of(Tier tier) { return kTierNames.at(static_cast<size_t>(tier)); }

// One value for each tier.
template <typename T>
struct ByTier : std::array<T, kTiers.size()> {
  constexpr T& operator[](Tier tier) { return this->at(static_cast<size_t>(tier)); }
  constexpr const T& operator[](Tier tier) const { return this->at(static_cast<size_t>(tier)); }
};

// The row that holds the work of thinned segments, in a view whose own rows they no longer have.
inline constexpr std::string_view kThinnedRow = "(thinned)";

// What is left of the segments of a period.
struct Retention {
  ByTier<int64_t> segments{};
  // From this time since 1970 on, every segment has that tier's rows. Nothing if even the last has not.
  ByTier<std::optional<Nanos>> since{};
  int64_t thinned_unshipped = 0;  // Segments that were thinned before --on-rotate had shipped them.
  bool earlier_deleted = false;   // The period begins before the first segment that is left.

  // The segments that no longer have that tier's rows.
  [[nodiscard]] int64_t lacking(Tier tier) const {
    return (tier < Tier::recipes ? segments[Tier::recipes] : 0) +
           (tier < Tier::packages ? segments[Tier::packages] : 0);
  }
};

}  // namespace ktrace::inline model
