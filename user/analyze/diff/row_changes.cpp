#include "analyze/diff/row_changes.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "analyze/diff/both_sides.h"
#include "analyze/diff/change.h"

namespace ktrace::analyze {

RowChanges::RowChanges(CostResult before, CostResult after, Matches matches,
                       std::vector<Diff::FigureColumn> columns)
    : before_(std::move(before)),
      after_(std::move(after)),
      matches_(std::move(matches)),
      columns_(std::move(columns)) {
  const bool estimates = before_.table.meta.may_hold_estimates() || after_.table.meta.may_hold_estimates();
  if (!estimates)  // They would all be null, and reading them takes time.
    std::erase_if(columns_, [](const Diff::FigureColumn& column) { return is_count_error(column.figure); });
  for (const auto& [figure, brief] : columns_) {
    if (brief) brief_.push_back(figure);
    if (const auto error = error_of(figure); brief && estimates && error) brief_.push_back(*error);
  }
  const size_t count = matches_.size();
  ranking_.resize(count);
  brief_changes_.resize(count * brief_.size());
  const auto differing =
      on_both_sides([&](size_t half) { return measure(count * half / 2, count * (half + 1) / 2); });
  rows_that_differ_ = differing[0] + differing[1];
  std::ranges::sort(ranking_, [](const RankedMatch& a, const RankedMatch& b) {
    return std::tie(a.same, b.sizes, a.match) < std::tie(b.same, a.sizes, b.match);
  });
}

size_t RowChanges::measure(size_t first, size_t end) {
  size_t differing = 0;
  for (size_t match = first; match < end; ++match) {
    const RowChange row = compare(matches_[match]);
    RankedMatch& ranked = ranking_[match] = {match, row.status == ChangeStatus::same};
    differing += ranked.same ? 0 : 1;
    for (size_t at = 0; at < kRankedBy.size(); ++at)
      ranked.sizes.at(at) = std::abs(row.change[kRankedBy.at(at)].value_or(0));
    for (size_t at = 0; at < brief_.size(); ++at)
      brief_changes_[match * brief_.size() + at] = row.change[brief_[at]];
  }
  return differing;
}

void RowChanges::add_figures(Figures& figures, const CostResult& result,
                             std::span<const size_t> places) const {
  for (const size_t place : places) {
    const size_t row = (*result.order)[place];
    for (const Diff::FigureColumn& column : columns_) {
      if (const auto number = as_number(result.rows->figure(row, column.figure)))
        figures.add(column.figure, *number);
    }
  }
}

RowChange RowChanges::compare(const Match& match) const {
  static const Noise noise{kRowNoise};
  const bool added = match[0].empty(), removed = match[1].empty();
  RowChange row;
  add_figures(row.before, before_, match[0]);
  add_figures(row.after, after_, match[1]);
  for (const Diff::FigureColumn& column : columns_) {
    const auto before = row.before[column.figure], after = row.after[column.figure];
    if (is_count_error(column.figure)) {  // The error of a change is that of both its ends.
      if (before || after) row.change.set(column.figure, before.value_or(0) + after.value_or(0));
      continue;
    }
    if (removed && before) row.change.set(column.figure, -*before);
    if (after && (added || before)) row.change.set(column.figure, *after - before.value_or(0));
  }
  if (added || removed) {
    row.status = added ? ChangeStatus::added : ChangeStatus::removed;
  } else if (const auto explanation = Change(row.before, row.after, noise).explain()) {
    row.status = ChangeStatus::changed;
    row.cause = explanation->cause;
  }
  return row;
}

RowChange RowChanges::row(size_t rank) const {
  const Match match = matches_[ranking_[rank].match];
  RowChange row = compare(match);
  const bool removed = row.status == ChangeStatus::removed;
  const CostResult& named = removed ? before_ : after_;
  row.name = named.rows->labels((*named.order)[match[removed ? 0 : 1].front()]).name;
  return row;
}

Figures RowChanges::change_from(size_t first_rank) const {
  Figures sums;
  for (const RankedMatch& ranked : std::span(ranking_).subspan(first_rank)) {
    for (size_t at = 0; at < brief_.size(); ++at) {
      if (const auto change = brief_changes_[ranked.match * brief_.size() + at])
        sums.add(brief_[at], *change);
    }
  }
  return sums;
}

}  // namespace ktrace::analyze
