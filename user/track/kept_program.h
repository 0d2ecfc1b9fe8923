// The copy of a Program that a live process keeps, in case the process fails or its facts must be repeated.
// Few are ever read again, so the words are kept in one string and not in one each.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/facts.h"

namespace ktrace::track {

class PackedWords {
 public:
  explicit PackedWords(std::span<const std::string> words) {
    ends_.reserve(words.size());
    uint32_t end = 0;
    for (const std::string& word : words) ends_.push_back(end += static_cast<uint32_t>(word.size()));
    text_.resize(end);
    char* next = text_.data();
    for (const std::string& word : words) next = std::copy(word.begin(), word.end(), next);
  }

  [[nodiscard]] size_t size() const { return ends_.size(); }
  [[nodiscard]] std::string_view operator[](size_t index) const {
    const size_t start = index == 0 ? 0 : ends_[index - 1];
    return {text_.data() + start, ends_[index] - start};
  }

  operator std::vector<std::string>() const {  // NOLINT(google-explicit-constructor): it stands for one
    std::vector<std::string> words;
    words.reserve(size());
    for (size_t index = 0; index < size(); ++index) words.emplace_back((*this)[index]);
    return words;
  }

 private:
  std::string text_;
  std::vector<uint32_t> ends_;
};

struct KeptProgram {
  explicit KeptProgram(const Program& program)
      : id(program.id), argv(program.argv), command_hash(program.command_hash) {}

  [[nodiscard]] Program unpacked() const { return {id, argv, command_hash}; }

  Id id;
  PackedWords argv;
  uint64_t command_hash;
};

}  // namespace ktrace::track
