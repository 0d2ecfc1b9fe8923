#include "analyze/sorting.h"

#include <fmt/format.h>

#include <limits>
#include <numeric>

#include "model/headings.h"

namespace ktrace::analyze {
namespace {

// One column's values, in a form that sorts first to last.
struct SortKey {
  std::vector<double> numbers;
  std::vector<Value> texts;
  bool measured = false;
};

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

SortKey sort_key(const Table& table, size_t column, const std::function<Value(size_t, size_t)>& cell) {
  SortKey key;
  const Unit unit = table.columns[column].unit;
  const auto signal =
      table.columns[column].key == "exit_code" ? column_called(table, "signal") : std::nullopt;
  for (size_t row = 0; row < table.size; ++row) {
    Value value = cell(row, column);
    key.measured |= !std::holds_alternative<std::monostate>(value);
    if (unit == Unit::text) {
      key.texts.push_back(std::move(value));
    } else {
      key.numbers.push_back(signal ? rank_of_ending(value, cell(row, *signal)) : rank_of(value, unit));
    }
  }
  return key;
}

template <typename Number>
void add_to(Value& sum, const Value& more) {
  const auto* number = std::get_if<Number>(&more);
  const auto* so_far = std::get_if<Number>(&sum);
  if (number != nullptr) sum = *number + (so_far != nullptr ? *so_far : 0);
}

}  // namespace

size_t sort_column(const Table& table, const std::string& word) {
  if (const auto column = column_called(table, word)) return *column;
  std::string keys;
  for (const Column& column : table.columns) keys.append(" ").append(column.key);
  throw Error(fmt::format("the {} view has no heading or key named {}", table.view, word),
              "sort by a heading of its table, or by one of:" + keys);
}

Table table_of(Table table, std::vector<Row> rows, const Query& query,
               std::span<const std::string_view> usual_keys) {
  table.size = rows.size();
  std::vector<size_t> order;
  sort_rows(
      table, query, usual_keys, [&](size_t row, size_t column) { return rows[row][column]; }, order);
  const auto sorted = std::make_shared<std::vector<Row>>();
  for (const size_t index : order) sorted->push_back(std::move(rows[index]));
  table.row = [sorted](size_t index) { return (*sorted)[index]; };
  table.sum_from = [sorted, columns = table.columns](size_t first) {
    Row sum(columns.size());
    for (const Row& row : std::span(*sorted).subspan(first)) {
      for (size_t column = 0; column < columns.size(); ++column) {
        if (columns[column].unit != Unit::count && columns[column].unit != Unit::seconds) continue;
        add_to<int64_t>(sum[column], row[column]);
        add_to<double>(sum[column], row[column]);
      }
    }
    return sum;
  };
  return table;
}

void sort_rows(const Table& table, const Query& query, std::span<const std::string_view> usual_keys,
               const std::function<Value(size_t, size_t)>& cell, std::vector<size_t>& order) {
  std::vector<SortKey> keys;
  if (!query.sort.empty()) keys.push_back(sort_key(table, sort_column(table, query.sort), cell));
  for (const std::string_view name : usual_keys) {
    SortKey key = sort_key(table, table.column(name), cell);
    if (key.measured) keys.push_back(std::move(key));
  }
  order.resize(table.size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](size_t a, size_t b) {
    for (const SortKey& key : keys) {
      if (key.texts.empty() ? key.numbers[a] != key.numbers[b] : key.texts[a] != key.texts[b]) {
        return key.texts.empty() ? key.numbers[a] < key.numbers[b] : key.texts[a] < key.texts[b];
      }
    }
    return false;
  });
}

}  // namespace ktrace::analyze
