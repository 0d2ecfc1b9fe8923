#include "analyze/views/cost_rows.h"

#include <algorithm>
#include <numeric>

#include "analyze/sorting.h"

namespace ktrace::analyze {
namespace {

// A label may have to be read from its segment, and a report cannot keep thousands of those open. So labels
// are read a block at a time, in the order in which their rows were recorded, which opens each segment once a
// block.
class LabelBlocks {
 public:
  LabelBlocks(std::shared_ptr<const CostRows> rows, std::shared_ptr<const std::vector<size_t>> order,
              size_t files)
      : rows_(std::move(rows)),
        order_(std::move(order)),
        largest_block_(std::min(files * kRowsForAFile, kMostRows)) {}

  const RowLabels& at(size_t place) {
    if (place - first_ < block_.size()) return block_[place - first_];
    // Blocks grow only while they are read to their ends.
    const size_t wanted = place == first_ + block_.size() ? std::min(4 * block_.size(), largest_block_) : 0;
    std::vector<RowLabels> block(std::clamp<size_t>(wanted, 1, order_->size() - place));
    std::vector<size_t> places(block.size());
    std::iota(places.begin(), places.end(), place);
    std::ranges::sort(places, {}, [this](size_t each) { return (*order_)[each]; });
    for (const size_t each : places) block[each - place] = rows_->labels((*order_)[each]);
    first_ = place;
    return (block_ = std::move(block))[0];
  }

 private:
  static constexpr size_t kRowsForAFile = 64, kMostRows = 1 << 17;

  std::shared_ptr<const CostRows> rows_;
  std::shared_ptr<const std::vector<size_t>> order_;
  size_t largest_block_, first_ = 0;
  std::vector<RowLabels> block_;
};

Row cells_of(const CostRows& rows, const std::vector<CostColumn>& columns, size_t row, RowLabels labels) {
  Row cells = label_cells(columns, std::move(labels));
  for (size_t at = 0; at < columns.size(); ++at) {
    if (const auto* figure = std::get_if<Figure>(&columns[at].holds)) cells[at] = rows.figure(row, *figure);
  }
  return cells;
}

size_t place_of(const std::vector<CostColumn>& columns, Figure figure) {
  const auto found = std::ranges::find(columns, decltype(CostColumn::holds)(figure), &CostColumn::holds);
  return static_cast<size_t>(found - columns.begin());
}

}  // namespace

CostColumn figure_column(Figure figure, bool brief) {
  return {{key_of(figure), unit_of(figure), brief}, figure};
}

Row label_cells(std::span<const CostColumn> columns, RowLabels labels) {
  Row cells(columns.size());
  size_t next_detail = 0;
  for (size_t at = 0; at < columns.size(); ++at) {
    const auto& holds = columns[at].holds;
    if (const auto* part = std::get_if<NamePart>(&holds)) cells[at] = cell_of(labels.name, *part);
    if (std::holds_alternative<std::monostate>(holds))
      cells[at] = std::move(labels.details.at(next_detail++));
  }
  return cells;
}

Row CostRows::sum(std::span<const size_t> rows) const {
  Row sums;
  for (const CostColumn& column : columns()) {
    Value& sum = sums.emplace_back();
    const auto* held = std::get_if<Figure>(&column.holds);
    if (held == nullptr) continue;
    for (const size_t row : rows) add_number(sum, figure(row, *held));
  }
  return sums;
}

CostResult sorted_result(const std::shared_ptr<const CostRows>& rows, Meta meta, const Query& query) {
  const std::vector<CostColumn> columns = rows->columns();
  Table table{query.view, std::move(meta), {}, rows->size(), {}, {}};
  for (const CostColumn& column : columns) table.columns.push_back(column.column);
  std::vector<size_t> usual_columns;
  for (const Figure figure : rows->usual_order()) usual_columns.push_back(place_of(columns, figure));
  const auto order = std::make_shared<const std::vector<size_t>>(
      sorted_order(table, query, usual_columns, [&](size_t row, size_t column) -> Value {
        const auto* figure = std::get_if<Figure>(&columns[column].holds);
        return figure != nullptr ? rows->figure(row, *figure)
                                 : label_cells(columns, rows->labels(row))[column];
      }));
  const auto labels = [blocks = std::make_shared<LabelBlocks>(rows, order, table.meta.recordings.size())](
                          size_t place) { return blocks->at(place); };
  table.row = [=](size_t index) { return cells_of(*rows, columns, (*order)[index], labels(index)); };
  table.sum_from = [rows, order](size_t first) { return rows->sum(std::span(*order).subspan(first)); };
  return {rows, order, std::move(table), labels};
}

}  // namespace ktrace::analyze
