// Running totals by package, for a monitoring system. So that its series stay few, only so many packages have
// totals of their own at one time, and the rest share one.
#pragma once

#include <map>
#include <unordered_map>

#include "model/metrics.h"

namespace ktrace::inline model {

inline constexpr std::string_view kOtherPackages = "(other)";

class PackageTotals {
 public:
  struct Entry {
    Totals totals;
    Nanos last_added{};
  };

  explicit PackageTotals(size_t most_packages) : most_packages_(most_packages) {}

  // When all places are taken, a package that has long been idle gives up its own.
  void add(const std::string& package, const Totals& more, Nanos now);

  // Adds what a fact holds beyond its earlier versions.
  void see(const Fact& fact, Nanos now);
  // Call before the facts of a new segment.
  void begin_segment();

  [[nodiscard]] const std::map<std::string, Entry>& by_package() const { return entries_; }

 private:
  [[nodiscard]] bool make_room(Nanos now);

  size_t most_packages_;
  std::map<std::string, Entry> entries_;
  std::unordered_map<Id, std::string> names_;
  std::unordered_map<Id, Totals> live_images_;
};

}  // namespace ktrace::inline model
