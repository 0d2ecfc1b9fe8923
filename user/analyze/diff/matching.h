// Finds the rows of two builds that stand for the same thing, though the builds ran in other folders and
// made other temporary files. Each try matches only what the tries before it left over, the strictest first.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "analyze/diff/roots.h"
#include "model/row_name.h"

namespace ktrace::analyze {

// The two sides' functions are called on different threads.
struct MatchSide {
  size_t rows = 0;
  std::function<RowName(size_t row)> name_of;
  std::function<RootsByPackage(bool of_compiles)> find_roots;
};

// The places of the old rows and of the new ones. One of the two may be empty.
using Match = std::array<std::span<const size_t>, 2>;

class Matches {
 public:
  void add(const Match& match);

  [[nodiscard]] size_t size() const { return starts_.size() / 2; }
  [[nodiscard]] Match operator[](size_t index) const;

 private:
  std::vector<size_t> rows_;
  std::vector<size_t> starts_ = {0};  // In `rows_`, of each half of each match; then the end.
};

// Each row is in exactly one match.
Matches match_rows(const std::array<MatchSide, 2>& sides);

}  // namespace ktrace::analyze
