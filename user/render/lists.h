// Words a list that may be too long to show whole.
#pragma once

#include <algorithm>

#include "base/text.h"
#include "base/units.h"

namespace ktrace::render {

// "a, b and 1,200 more". `count` is the length of the whole list, which starts with `shown`.
inline std::string first_of(std::span<const std::string> shown, int64_t count) {
  const int64_t more = count - std::ssize(shown);
  return join(shown, ", ") + (more > 0 ? " and " + human_count(more) + " more" : "");
}

inline std::string some_of(std::span<const std::string> all, size_t most) {
  return first_of(all.first(std::min(all.size(), most)), std::ssize(all));
}

}  // namespace ktrace::render
