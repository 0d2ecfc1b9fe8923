// Keeps the rows of a file's `string` table that have been read, up to a bound on memory.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>

#include "model/facts.h"

namespace ktrace::store {

class StringCache {
 public:
  explicit StringCache(std::function<std::string(Id)> read) : read_(std::move(read)) {}

  // The id 0 is the empty string. The result lasts until the next call.
  const std::string& operator[](Id id) {
    constexpr size_t kMostBytes = 8 << 20, kEntryBytes = 80;
    if (const auto found = strings_.find(id); found != strings_.end()) return found->second;
    if (bytes_ > kMostBytes) clear();
    const std::string& text = strings_.emplace(id, id == 0 ? "" : read_(id)).first->second;
    bytes_ += text.size() + kEntryBytes;
    return text;
  }

  void clear() {
    strings_ = {};
    bytes_ = 0;
  }

 private:
  std::function<std::string(Id)> read_;
  std::unordered_map<Id, std::string> strings_;
  size_t bytes_ = 0;
};

}  // namespace ktrace::store
