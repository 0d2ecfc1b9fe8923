#include "analyze/sorting.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "model/headings.h"

namespace ktrace::analyze {
namespace {

// Lower comes first, and what was not measured comes last.
double rank_of(const Value& value, Unit unit) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 0 : 1;
  const auto number = as_number(value);
  if (!number) return std::numeric_limits<double>::infinity();
  return unit == Unit::id || unit == Unit::moment ? *number : -*number;
}

// Failures come first. What a signal ended has no exit code, and goes between those and the successes.
double rank_of_ending(const Value& exit_code, const Value& signal) {
  constexpr double kBetweenOneAndZero = -0.5;
  return signal != Value() ? kBetweenOneAndZero : rank_of(exit_code, Unit::number);
}

// Sorts by one column at a time, and reads the next only for the rows that tie.
struct Sorter {
  const Table& table;
  const CellReader& cell;

  // `rows` are in rising order.
  void sort(std::span<size_t> rows, std::span<const size_t> columns) const {
    if (rows.size() < 2 || columns.empty()) return;
    const size_t column = columns.front();
    const Unit unit = table.columns[column].unit;
    const auto signal =
        table.columns[column].key == "exit_code" ? column_called(table, "signal") : std::nullopt;
    if (unit == Unit::text) return sort_by(rows, columns, [&](size_t row) { return cell(row, column); });
    sort_by(rows, columns, [&](size_t row) {
      return signal ? rank_of_ending(cell(row, column), cell(row, *signal))
                    : rank_of(cell(row, column), unit);
    });
  }

  void sort_by(std::span<size_t> rows, std::span<const size_t> columns, const auto& key_of) const {
    std::vector<bool> ends_tie(rows.size(), true);
    {
      std::vector<std::pair<decltype(key_of(0)), size_t>> keyed;
      keyed.reserve(rows.size());
      for (const size_t row : rows) keyed.emplace_back(key_of(row), row);
      if (!std::is_sorted(keyed.begin(), keyed.end())) std::sort(keyed.begin(), keyed.end());
      for (size_t at = 0; at < rows.size(); ++at) {
        rows[at] = keyed[at].second;
        if (at > 0) ends_tie[at - 1] = keyed[at - 1].first != keyed[at].first;
      }
    }
    for (size_t first = 0, at = 0; at < rows.size(); ++at) {
      if (!ends_tie[at]) continue;
      sort(rows.subspan(first, at + 1 - first), columns.subspan(1));
      first = at + 1;
    }
  }
};

template <typename Number>
void add_if(Value& sum, const Value& more) {
  const auto* number = std::get_if<Number>(&more);
  const auto* so_far = std::get_if<Number>(&sum);
  if (number != nullptr) sum = *number + (so_far != nullptr ? *so_far : 0);
}

}  // namespace

void add_number(Value& sum, const Value& more) {
  add_if<int64_t>(sum, more);
  add_if<double>(sum, more);
}

size_t sort_column(const Table& table, const std::string& word) {
  if (const auto column = column_called(table, word)) return *column;
  std::string keys;
  for (const Column& column : table.columns) keys.append(" ").append(column.key);
  throw Error(fmt::format("the {} view has no heading or key named {}", table.view, word),
              "sort by a heading of its table, or by one of:" + keys);
}

std::vector<size_t> sorted_order(const Table& table, const Query& query, std::vector<size_t> usual_columns,
                                 const CellReader& cell) {
  if (!query.sort.empty()) usual_columns.insert(usual_columns.begin(), sort_column(table, query.sort));
  std::vector<size_t> order(table.size);
  std::iota(order.begin(), order.end(), 0);
  Sorter{table, cell}.sort(order, usual_columns);
  return order;
}

Table table_of(Table table, std::vector<Row> rows, const Query& query) {
  table.size = rows.size();
  const auto sorted = std::make_shared<std::vector<Row>>();
  for (const size_t index :
       sorted_order(table, query, {}, [&](size_t row, size_t column) { return rows[row][column]; }))
    sorted->push_back(std::move(rows[index]));
  table.row = [sorted](size_t index) { return (*sorted)[index]; };
  table.sum_from = [sorted, columns = table.columns](size_t first) {
    Row sum(columns.size());
    for (const Row& row : std::span(*sorted).subspan(first)) {
      for (size_t column = 0; column < columns.size(); ++column) {
        if (columns[column].unit == Unit::count || columns[column].unit == Unit::seconds)
          add_number(sum[column], row[column]);
      }
    }
    return sum;
  };
  return table;
}

}  // namespace ktrace::analyze
