// What a .ninja_log says: for each output, the times and the hash of the command that last made it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/text.h"

namespace ktrace::attribute {

// As log versions 5 and 6 (MurmurHash64A) and version 7 (rapidhash) have it.
std::vector<uint64_t> ninja_hashes(std::string_view command);

class NinjaLog {
 public:
  struct Entry {
    std::string output;
    uint64_t hash = 0;
    int64_t start_ms = 0, end_ms = 0;  // Since its ninja began.
    int64_t line = 0,
            edge = 0;  // Its place in the log. An edge has a line for each output, the first one first.
  };

  // Takes the whole lines at the start of `text`, and gives their length. It skips those that make no sense.
  size_t add(std::string_view text);

  [[nodiscard]] std::vector<const Entry*> with_hash(uint64_t hash) const;
  [[nodiscard]] const Entry* of_output(std::string_view output) const;
  [[nodiscard]] int64_t edges() const { return last_.edge; }

 private:
  std::unordered_map<std::string, Entry, TextHash, std::equal_to<>> entries_;
  std::unordered_multimap<uint64_t, Entry*> by_hash_;  // With those that have since got another hash.
  Entry last_;
};

}  // namespace ktrace::attribute
