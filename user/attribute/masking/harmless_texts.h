// Remembers texts in which the masker found nothing, since a build repeats the same flags and directories in
// every command.
//
// What is harmless now may hold a secret that is learnt later. So each call gives the version of what the
// masker knows, and a text counts only for the version in which it was checked. Texts are compared whole: a
// hash alone never lets one pass.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/flat_table.h"

namespace ktrace::attribute {

class HarmlessTexts {
 public:
  // A longer text is most likely a script, which does not come again.
  static constexpr size_t kMaxLength = 512;

  [[nodiscard]] bool contains(std::string_view text, uint64_t version) const;
  [[nodiscard]] std::vector<bool> contains_each(std::span<const std::string> texts, uint64_t version) const;

  // Forgets all other texts if the version is new, or if there is no more room.
  void add(std::string_view text, uint64_t version);

 private:
  struct Span {
    uint32_t start = 0, length = 0;
  };

  [[nodiscard]] bool has(std::string_view text, uint64_t hash) const;

  uint64_t version_ = 0;
  std::string bytes_;  // All the texts, one after another.
  FlatTable<Span> spans_;
};

}  // namespace ktrace::attribute
