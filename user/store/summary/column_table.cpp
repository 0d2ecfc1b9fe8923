#include "store/summary/column_table.h"

#include <algorithm>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>
#include <utility>

#include "store/sqlite.h"

namespace ktrace::store::summary {
namespace {

void append_sized(std::string& bytes, std::string_view text) {
  protozero::add_varint_to_buffer(&bytes, text.size());
  bytes += text;
}

}  // namespace

ColumnWriter::Column& ColumnWriter::next(std::string_view name) {
  if (next_ == columns_.size()) columns_.push_back({name});
  return columns_[next_++];
}

void ColumnWriter::put_number(Column& column, std::optional<int64_t> number) {
  protozero::add_varint_to_buffer(&column.bytes, number ? protozero::encode_zigzag64(*number) + 1 : 0);
  column.has_values |= number.has_value();
}

void ColumnWriter::put(Column& column, const std::string& text) {
  put_number(column, std::ssize(text));
  column.bytes += text;
}

void ColumnWriter::put(Column& column, const std::vector<int64_t>& numbers) {
  put_number(column, std::ssize(numbers));
  for (const int64_t number : numbers) put_number(column, number);
}

void ColumnWriter::rising(std::string_view column, int64_t field) {
  Column& stored = next(column);
  put_number(stored, field - std::exchange(stored.last, field));
}

// A new name is 0 and then its text. A known one is how many new names ago it came.
void ColumnWriter::name(std::string_view column, const std::string& field) {
  Column& stored = next(column);
  const int64_t known = std::ssize(stored.names);
  const auto [entry, added] = stored.names.try_emplace(field, known);
  put_number(stored, known - entry->second);
  if (added) put(stored, field);
}

void ColumnWriter::counters(const Counters& field) {
  for (size_t index = 0; index < kCounterNames.size(); ++index)
    put_number(next(kCounterNames[index]), field[static_cast<Counter>(index)]);
}

void ColumnWriter::append_to(std::string& bytes, size_t rows) const {
  protozero::add_varint_to_buffer(&bytes, rows);
  protozero::add_varint_to_buffer(
      &bytes, static_cast<uint64_t>(std::ranges::count(columns_, true, &Column::has_values)));
  for (const Column& column : columns_) {
    if (!column.has_values) continue;
    append_sized(bytes, column.name);
    append_sized(bytes, column.bytes);
  }
}

ColumnReader::ColumnReader(const std::string& path, std::string_view& bytes)
    : path_(path), rows_(take_varint(bytes)) {
  if (rows_ > bytes.size()) fail();
  for (uint64_t columns = take_varint(bytes); columns > 0; --columns) {
    const std::string_view name = take_bytes(bytes, take_varint(bytes));
    stored_[name] = take_bytes(bytes, take_varint(bytes));
  }
}

void ColumnReader::fail() const { throw damaged_file(path_, "one of its tables makes no sense"); }

uint64_t ColumnReader::take_varint(std::string_view& bytes) const {
  const char* rest = bytes.data();
  try {
    const uint64_t number = protozero::decode_varint(&rest, bytes.data() + bytes.size());
    bytes.remove_prefix(static_cast<size_t>(rest - bytes.data()));
    return number;
  } catch (const protozero::exception&) {
    fail();
  }
}

std::string_view ColumnReader::take_bytes(std::string_view& bytes, uint64_t count) const {
  if (count > bytes.size()) fail();
  return std::exchange(bytes, bytes.substr(count)).substr(0, count);
}

ColumnReader::Column& ColumnReader::next(std::string_view name) {
  if (next_ == columns_.size()) {
    const auto found = stored_.find(name);
    columns_.push_back({found != stored_.end() ? std::optional(found->second) : std::nullopt});
  }
  return columns_[next_++];
}

std::optional<int64_t> ColumnReader::take_number(Column& column) const {
  const uint64_t stored = column.bytes ? take_varint(*column.bytes) : 0;
  return stored != 0 ? std::optional(protozero::decode_zigzag64(stored - 1)) : std::nullopt;
}

size_t ColumnReader::take_below(Column& column, size_t limit) const {
  const auto number = static_cast<size_t>(take_number(column).value_or(0));
  if (number >= limit) fail();
  return number;
}

int64_t ColumnReader::moderate(int64_t number) const {
  constexpr int64_t kLimit = int64_t{1} << 60;
  if (number <= -kLimit || number >= kLimit) fail();
  return number;
}

void ColumnReader::take(Column& column, std::string& field) const {
  field = column.bytes ? take_bytes(*column.bytes, take_below(column, column.bytes->size())) : "";
}

void ColumnReader::take(Column& column, std::vector<int64_t>& field) const {
  field.resize(column.bytes ? take_below(column, column.bytes->size()) : 0);
  for (int64_t& number : field) take(column, number);
}

void ColumnReader::date(std::string_view column, Nanos& field) {
  field = Nanos(take_number(next(column)).value_or(0));
  static_cast<void>(moderate(field.count() / 4));
}

void ColumnReader::rising(std::string_view column, int64_t& field) {
  Column& stored = next(column);
  field = stored.last = moderate(stored.last + moderate(take_number(stored).value_or(0)));
}

void ColumnReader::rising(std::string_view column, Nanos& field) {
  int64_t count = 0;
  rising(column, count);
  field = Nanos(count);
}

void ColumnReader::name(std::string_view column, std::string& field) {
  Column& stored = next(column);
  const size_t names_ago = take_below(stored, stored.names.size() + 1);
  if (names_ago == 0) take(stored, stored.names.emplace_back());
  field = stored.names[stored.names.size() - std::max<size_t>(names_ago, 1)];
}

void ColumnReader::counters(Counters& field) {
  for (size_t index = 0; index < kCounterNames.size(); ++index) {
    if (const auto number = take_number(next(kCounterNames[index])))
      field.set(static_cast<Counter>(index), *number);
  }
}

}  // namespace ktrace::store::summary
