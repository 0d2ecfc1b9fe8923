// Many strings that never change, kept without an allocation for each.
#pragma once

#include <algorithm>
#include <deque>
#include <memory>
#include <memory_resource>
#include <string_view>

namespace ktrace::analyze {

class StringList {
 public:
  void push_back(std::string_view text) {
    auto* copy = static_cast<char*>(bytes_->allocate(text.size() + 1, 1));
    std::copy(text.begin(), text.end(), copy);
    strings_.emplace_back(copy, text.size());
  }

  [[nodiscard]] size_t size() const { return strings_.size(); }
  // The view lasts as long as the list.
  [[nodiscard]] std::string_view operator[](size_t index) const { return strings_[index]; }

 private:
  std::unique_ptr<std::pmr::monotonic_buffer_resource> bytes_ =
      std::make_unique<std::pmr::monotonic_buffer_resource>();
  std::deque<std::string_view> strings_;
};

}  // namespace ktrace::analyze
