// Seeded input for the property tests.
#pragma once

#include <random>
#include <string>
#include <string_view>

namespace ktrace {

class RandomText {
 public:
  explicit RandomText(unsigned seed) : engine_(seed) {}

  size_t below(size_t limit) { return engine_() % limit; }

  // Any bytes but NUL, with many that a shell, a path or a terminal treats specially.
  std::string word(size_t longest = 12) {
    constexpr std::string_view kAwkward = " '\"\\/.=-@:$\n\t\033ab";
    std::string text(below(longest + 1), ' ');
    for (char& c : text)
      c = below(4) == 0 ? static_cast<char>(1 + below(255)) : kAwkward[below(kAwkward.size())];
    return text;
  }

 private:
  std::mt19937 engine_;
};

}  // namespace ktrace
