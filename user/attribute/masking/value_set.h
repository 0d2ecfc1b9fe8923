// A set of strings in bounded memory, which can find any of its members inside a text.
#pragma once

#include <array>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/text.h"

namespace ktrace::attribute {

// When the set is full, it forgets the half that was added longest ago. Adding a value again keeps it.
class ValueSet {
 public:
  static constexpr size_t kMinValueLength = 4;

  // Ignores a value that is shorter than kMinValueLength.
  void add(std::string_view value);

  [[nodiscard]] bool contains(std::string_view value) const;

  // Replaces each value that stands anywhere in `text` with the mask. Returns false if there is none.
  bool mask_in(std::string& text) const;

  // These count the calls of `add` that changed the set, and those that began a new generation. Until the
  // next generation, adding a value a second time changes nothing.
  [[nodiscard]] uint64_t changes() const { return changes_; }
  [[nodiscard]] uint64_t turnovers() const { return turnovers_; }

 private:
  static constexpr size_t kPrefixHashes = 1 << 18;

  struct Generation {
    std::unordered_set<std::string, TextHash, std::equal_to<>> values;
    // Indexed by the hash of a value's first bytes. This bitmap rules out nearly every position in a text.
    std::vector<bool> has_prefix = std::vector<bool>(kPrefixHashes);
    std::unordered_map<size_t, std::vector<size_t>> lengths;
    size_t bytes = 0;
  };

  static size_t prefix_hash(std::string_view text);
  // The length of the longest value that `text` starts with, or 0.
  [[nodiscard]] size_t length_at(std::string_view text) const;

  std::array<Generation, 2> generations_;  // The newer first.
  uint64_t changes_ = 0, turnovers_ = 0;
};

}  // namespace ktrace::attribute
