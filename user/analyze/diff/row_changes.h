// The matched rows of two builds, ranked by how much they changed. It keeps only what the ranking and the
// sums need, and works out the rest of a row on demand.
#pragma once

#include <array>
#include <vector>

#include "analyze/diff/matching.h"
#include "analyze/views/cost_rows.h"
#include "model/diff.h"

namespace ktrace::analyze {

class RowChanges {
 public:
  // The matches hold places in each result's order.
  RowChanges(CostResult before, CostResult after, Matches matches, std::vector<Diff::FigureColumn> columns);

  [[nodiscard]] size_t size() const { return ranking_.size(); }
  [[nodiscard]] size_t rows_that_differ() const { return rows_that_differ_; }
  [[nodiscard]] RowChange row(size_t rank) const;
  // The sum of the changes in the brief columns.
  [[nodiscard]] Figures change_from(size_t first_rank) const;

 private:
  // Rows are ranked by the change in the first of these. The others break ties.
  static constexpr std::array kRankedBy = {Figure::kernel_s, Figure::lookup_s, Figure::cpu_s,
                                           Figure::syscalls, Figure::misses};

  struct RankedMatch {
    size_t match = 0;
    bool same = false;
    std::array<double, kRankedBy.size()> sizes{};
  };

  // Fills in `ranking_` and `brief_changes_` for some of the matches. Returns how many are not the same.
  size_t measure(size_t first, size_t end);
  // Gives all but the name.
  [[nodiscard]] RowChange compare(const Match& match) const;
  void add_figures(Figures& figures, const CostResult& result, std::span<const size_t> places) const;

  CostResult before_, after_;
  Matches matches_;
  std::vector<Diff::FigureColumn> columns_;
  std::vector<Figure> brief_;
  std::vector<std::optional<double>> brief_changes_;  // For each match, the change in each of `brief_`.
  std::vector<RankedMatch> ranking_;
  size_t rows_that_differ_ = 0;
};

}  // namespace ktrace::analyze
