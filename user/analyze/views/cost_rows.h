// The typed result of a view of cost: each row's name and its figures. A view keeps compact sums, and makes
// these on demand. Both the table of `report` and `diff` are made from them.
#pragma once

#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "analyze/query.h"
#include "model/figures.h"
#include "model/row_name.h"

namespace ktrace::analyze {

// A column holds a part of the row's name, a figure, or else the next of the row's details.
struct CostColumn {
  Column column;
  std::variant<std::monostate, NamePart, Figure> holds{};
};

// A column with the figure's own key and unit.
CostColumn figure_column(Figure figure, bool brief);

struct RowLabels {
  RowName name;
  Row details{};  // What describes the row, but may differ from one build to the next, such as a pid.
};

// A cell for each column. Those of figures are null.
Row label_cells(std::span<const CostColumn> columns, RowLabels labels);

class CostRows {
 public:
  CostRows() = default;
  CostRows(const CostRows&) = delete;
  CostRows& operator=(const CostRows&) = delete;
  virtual ~CostRows() = default;

  [[nodiscard]] virtual std::vector<CostColumn> columns() const = 0;
  // Without --sort, rows are sorted by the first of these. The others break ties.
  [[nodiscard]] virtual std::vector<Figure> usual_order() const = 0;

  [[nodiscard]] virtual size_t size() const = 0;
  [[nodiscard]] virtual RowLabels labels(size_t row) const = 0;
  // For a figure that a column holds. It reads no file, and may be called on several threads.
  [[nodiscard]] virtual Value figure(size_t row, Figure figure) const = 0;

  // A cell for each column, with the figures of those rows together. By default they are simply added.
  [[nodiscard]] virtual Row sum(std::span<const size_t> rows) const;
};

// A view's rows, in the order that the query asks for.
struct CostResult {
  std::shared_ptr<const CostRows> rows;
  std::shared_ptr<const std::vector<size_t>> order;
  Table table;  // Has the same columns as `rows`.
  std::function<RowLabels(size_t)>
      labels;  // By a row's place in `order`. It is quickest to ask in that order.
};

CostResult sorted_result(const std::shared_ptr<const CostRows>& rows, Meta meta, const Query& query);

}  // namespace ktrace::analyze
