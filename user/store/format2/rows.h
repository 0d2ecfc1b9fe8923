// The three visitors that tables.h's `columns` functions are called with.
#pragma once

#include <fmt/format.h>

#include <concepts>

#include "store/format2/string_table.h"
#include "store/format2/tables.h"
#include "store/formats.h"
#include "store/string_cache.h"

namespace ktrace::store::format2 {

// Lists a table's columns as CREATE TABLE spells them.
class ColumnLister {
 public:
  template <typename T>
  void value(std::string_view column, T& /*field*/) {
    add(column, std::same_as<T, std::string> ? "TEXT" : std::same_as<T, double> ? "REAL" : "INT");
  }
  void date(std::string_view column, Nanos& /*field*/) { add(column, "INT"); }
  void blob(std::string_view column, std::string& /*field*/) { add(column, "BLOB"); }
  void name(std::string_view column, std::string& /*field*/) { add(column, "INT"); }
  void choice(std::string_view column, auto& /*field*/, auto /*last*/) { add(column, "INT"); }
  void counters(Counters& /*field*/) {
    for (const std::string_view counter : kCounterNames) add(counter, "INT");
  }

  [[nodiscard]] const std::vector<std::string_view>& names() const { return names_; }
  [[nodiscard]] const std::string& sql() const { return sql_; }

 private:
  void add(std::string_view column, std::string_view type) {
    sql_ += fmt::format("{}{} {}", names_.empty() ? "" : ", ", column, type);
    names_.push_back(column);
  }

  std::vector<std::string_view> names_;
  std::string sql_;
};

template <typename Row>
ColumnLister columns_of() {
  ColumnLister lister;
  Row row;
  columns(lister, row);
  return lister;
}

// Turns a row into cells, which point into it.
class RowEncoder {
 public:
  explicit RowEncoder(StringTable& strings) : strings_(strings) {}

  Cells encode(auto& row) {
    cells_ = {Cell::integer(row.id)};
    columns(*this, row);
    return cells_;
  }

  void value(std::string_view /*column*/, const auto& field) { cells_.push_back(cell_of(field)); }
  void date(std::string_view column, Nanos field) { value(column, field); }
  void blob(std::string_view /*column*/, const std::string& field) { cells_.push_back(Cell::blob(field)); }
  void name(std::string_view column, const std::string& field) { value(column, strings_.id_of(field)); }
  void choice(std::string_view column, auto field, auto /*last*/) {
    value(column, static_cast<int64_t>(field));
  }
  void counters(const Counters& field) {
    const size_t first = cells_.size();
    cells_.resize(first + kCounterNames.size());
    for (size_t index = 0; index < kCounterNames.size(); ++index) {
      if (const auto number = field[static_cast<Counter>(index)])
        cells_[first + index] = Cell::integer(*number);
    }
  }

 private:
  static Cell cell_of(std::integral auto number) { return Cell::integer(static_cast<int64_t>(number)); }
  static Cell cell_of(double number) { return Cell::real(number); }
  static Cell cell_of(Nanos time) { return Cell::integer(time.count()); }
  static Cell cell_of(const std::string& text) { return Cell::text(text); }
  static Cell cell_of(const SharedBlob& blob) {
    return blob.id != 0 ? Cell::integer(blob.id) : Cell::blob(blob.own);
  }
  template <typename T>
  static Cell cell_of(const std::optional<T>& field) {
    return field ? cell_of(*field) : Cell();
  }

  StringTable& strings_;
  std::vector<Cell> cells_;
};

// Fills rows from the cells of one table.
class RowDecoder {
 public:
  RowDecoder(const Database& database, StringCache& strings, const TableReader& table,
             const std::vector<std::string_view>& columns)
      : database_(database), strings_(strings) {
    for (const std::string_view column : columns) places_.push_back(table.column(column).value_or(SIZE_MAX));
  }

  void decode(Cells cells, auto& row) {
    cells_ = cells;
    next_ = 0;
    row.id = cells[0].number;
    columns(*this, row);
  }

  void value(std::string_view /*column*/, auto& field) { assign(field, next()); }
  void date(std::string_view /*column*/, Nanos& field) { field = checked_date(database_, next().number); }
  void blob(std::string_view column, std::string& field) { value(column, field); }
  void name(std::string_view /*column*/, std::string& field) { field = strings_[next().number]; }
  template <typename Enum>
  void choice(std::string_view column, Enum& field, Enum last) {
    const int64_t number = next().number;
    if (number < 0 || number > static_cast<int64_t>(last))
      throw database_.damaged(fmt::format("a value of {} makes no sense", column));
    field = static_cast<Enum>(number);
  }
  void counters(Counters& field) {
    field = {};
    for (size_t index = 0; index < kCounterNames.size(); ++index) {
      if (const Cell& cell = next(); !cell.is_null()) field.set(static_cast<Counter>(index), cell.number);
    }
  }

 private:
  const Cell& next() {
    static constexpr Cell kNull;
    const size_t place = places_[next_++];
    return place < cells_.size() ? cells_[place] : kNull;
  }

  template <std::integral T>
  static void assign(T& field, const Cell& cell) {
    field = static_cast<T>(cell.number);
  }
  static void assign(double& field, const Cell& cell) { field = cell.as_real(); }
  static void assign(std::string& field, const Cell& cell) { field = cell.bytes; }
  static void assign(SharedBlob& field, const Cell& cell) {
    field.id = cell.number;
    field.own = cell.bytes;
  }
  void assign(Nanos& field, const Cell& cell) const { field = checked_time(database_, cell.number); }
  template <typename T>
  void assign(std::optional<T>& field, const Cell& cell) const {
    field.reset();
    if (!cell.is_null()) assign(field.emplace(), cell);
  }

  const Database& database_;
  StringCache& strings_;
  std::vector<size_t> places_;  // Of each column that `columns` names, among the cells.
  Cells cells_;
  size_t next_ = 0;
};

}  // namespace ktrace::store::format2
