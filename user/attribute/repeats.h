// Finds the files that one program looks up again and again, in bounded memory.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/flat_table.h"
#include "model/events.h"
#include "model/facts.h"

namespace ktrace::attribute {

class Repeats {
 public:
  struct File {
    std::string path;
    Blame::Sums sums;
  };

  // Relative paths start from `base`.
  void add(std::string_view base, std::string_view path, const Blame::Sums& sums);
  void add(const std::string& base, std::span<const LookupsSummed::Sum> files);

  [[nodiscard]] std::vector<File> found_often() && { return std::move(often_); }

 private:
  struct Watched {
    Blame::Sums sums;
    std::optional<uint32_t> position;  // In `often_`, which has the sums from then on.
  };

  void add_waiting();
  void watch(std::string_view base, std::string_view path, const Blame::Sums& sums);

  // Most programs end before they have found enough for any one file to count. Until then their files only
  // wait here, unread.
  std::vector<LookupsSummed::Sum> waiting_;
  std::string waiting_base_;
  int64_t hits_ = 0;
  FlatTable<Watched> watched_;  // By the hash of the path.
  std::vector<File> often_;
};

}  // namespace ktrace::attribute
