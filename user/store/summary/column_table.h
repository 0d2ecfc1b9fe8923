// A table that is stored by columns, so that like values lie together and compress well.
//
// It is a count of rows, a count of columns, and each column's name and bytes. All are varints, or a varint's
// length of bytes. A number is 0 for null, and else one more than its zigzag form. A reader finds columns by
// name, and takes one that is missing as null: so a column of nulls is left out, and a new counter needs no
// new version.
//
// The two classes are visitors, as in format2/tables.h. A function `summary_columns` describes each kind of
// row.
#pragma once

#include <bit>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/clock.h"
#include "model/counters.h"

namespace ktrace::store::summary {

class ColumnWriter {
 public:
  template <typename Row>
  static void append_table(std::string& bytes, std::vector<Row>& rows) {
    ColumnWriter writer;
    for (Row& row : rows) {
      writer.next_ = 0;
      summary_columns(writer, row);
    }
    writer.append_to(bytes, rows.size());
  }

  void value(std::string_view column, const auto& field) { put(next(column), field); }
  void date(std::string_view column, Nanos field) { value(column, field); }
  // Stored as its difference from the row before.
  void rising(std::string_view column, int64_t field);
  void rising(std::string_view column, Nanos field) { rising(column, field.count()); }
  // Text that many rows share. It is spelt out once, and then given by its number.
  void name(std::string_view column, const std::string& field);
  void choice(std::string_view column, auto field, auto /*last*/) {
    value(column, static_cast<int64_t>(field));
  }
  void counters(const Counters& field);

 private:
  struct Column {
    std::string_view name;
    std::string bytes{};
    bool has_values = false;
    int64_t last = 0;
    std::unordered_map<std::string, int64_t> names{};
  };

  Column& next(std::string_view name);
  void append_to(std::string& bytes, size_t rows) const;

  static void put_number(Column& column, std::optional<int64_t> number);
  static void put(Column& column, std::integral auto number) {
    put_number(column, static_cast<int64_t>(number));
  }
  static void put(Column& column, double number) { put_number(column, std::bit_cast<int64_t>(number + 0.0)); }
  static void put(Column& column, Nanos time) { put_number(column, time.count()); }
  static void put(Column& column, const std::string& text);
  static void put(Column& column, const std::vector<int64_t>& numbers);
  template <typename T>
  static void put(Column& column, const std::optional<T>& field) {
    field ? put(column, *field) : put_number(column, std::nullopt);
  }

  std::vector<Column> columns_;
  size_t next_ = 0;
};

// Throws an Error that names `path` for bytes that make no sense.
class ColumnReader {
 public:
  // Takes the table off the front of `bytes`.
  template <typename Row>
  static std::vector<Row> take_table(const std::string& path, std::string_view& bytes) {
    ColumnReader reader(path, bytes);
    std::vector<Row> rows(reader.rows_);
    for (Row& row : rows) {
      reader.next_ = 0;
      summary_columns(reader, row);
    }
    return rows;
  }

  static void skip_table(const std::string& path, std::string_view& bytes) { ColumnReader(path, bytes); }

  void value(std::string_view column, auto& field) { take(next(column), field); }
  void date(std::string_view column, Nanos& field);
  void rising(std::string_view column, int64_t& field);
  void rising(std::string_view column, Nanos& field);
  void name(std::string_view column, std::string& field);
  template <typename Enum>
  void choice(std::string_view column, Enum& field, Enum last) {
    field = static_cast<Enum>(take_below(next(column), static_cast<size_t>(last) + 1));
  }
  void counters(Counters& field);

 private:
  struct Column {
    std::optional<std::string_view> bytes;  // Those not yet read. Nothing if the column is missing.
    int64_t last = 0;
    std::vector<std::string> names{};
  };

  ColumnReader(const std::string& path, std::string_view& bytes);

  Column& next(std::string_view name);
  [[noreturn]] void fail() const;
  uint64_t take_varint(std::string_view& bytes) const;
  std::string_view take_bytes(std::string_view& bytes, uint64_t count) const;
  std::optional<int64_t> take_number(Column& column) const;
  size_t take_below(Column& column, size_t limit) const;
  // So small that sums and differences of a few cannot overflow.
  [[nodiscard]] int64_t moderate(int64_t number) const;

  template <std::integral T>
  void take(Column& column, T& field) const {
    field = static_cast<T>(take_number(column).value_or(0));
  }
  void take(Column& column, double& field) const {
    field = std::bit_cast<double>(take_number(column).value_or(0));
  }
  void take(Column& column, Nanos& field) const { field = Nanos(moderate(take_number(column).value_or(0))); }
  void take(Column& column, std::string& field) const;
  void take(Column& column, std::vector<int64_t>& field) const;
  template <typename T>
  void take(Column& column, std::optional<T>& field) const {
    const auto number = take_number(column);
    field = number ? std::optional(T(moderate(*number))) : std::nullopt;
  }

  const std::string& path_;
  size_t rows_ = 0;
  std::unordered_map<std::string_view, std::string_view> stored_;
  std::vector<Column> columns_;  // In the order in which they are asked for.
  size_t next_ = 0;
};

}  // namespace ktrace::store::summary
