// A set of values in bounded memory, which can find any of them inside a text.
#pragma once

#include <array>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/text.h"

namespace ktrace::attribute {

// When it is full, it forgets the half that was added longest ago. Adding a value again keeps it.
class ValueSet {
 public:
  static constexpr size_t kShortestValue = 4;

  // Ignores a shorter one.
  void add(std::string_view value);

  [[nodiscard]] bool contains(std::string_view value) const;

  // Replaces each value that stands anywhere in `text` with the mask.
  void mask_in(std::string& text) const;

 private:
  static constexpr size_t kPrefixHashes = 1 << 18;

  struct Generation {
    std::unordered_set<std::string, TextHash, std::equal_to<>> values;
    // By the hash of a value's first bytes. The bits answer for nearly every place in a text.
    std::vector<bool> has_prefix = std::vector<bool>(kPrefixHashes);
    std::unordered_map<size_t, std::vector<size_t>> lengths;
    size_t bytes = 0;
  };

  static size_t prefix_hash(std::string_view text);
  // Of the longest value that `text` starts with, or 0.
  [[nodiscard]] size_t length_at(std::string_view text) const;

  std::array<Generation, 2> generations_;  // The newer first.
};

}  // namespace ktrace::attribute
