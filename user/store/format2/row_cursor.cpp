#include "store/format2/row_cursor.h"

#include <fmt/format.h>

namespace ktrace::store::format2 {
namespace {

constexpr const char* kPointerType = "RowCursor";

std::string row_query(std::string_view table, std::span<const std::string> columns, std::string_view rest) {
  std::string sql = "SELECT keep_row(?";
  for (const std::string& column : columns) {
    const Handle<char, sqlite3_free> quoted(sqlite3_mprintf(R"(, "%w")", column.c_str()));
    if (!quoted) throw std::bad_alloc();
    sql += quoted.get();
  }
  return fmt::format("{}) FROM {} {}", sql, table, rest);
}

}  // namespace

void enable_row_cursors(const Database& database) {
  if (sqlite3_create_function(database.get(), "keep_row", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, nullptr,
                              RowCursor::keep_row, nullptr, nullptr) != SQLITE_OK)
    throw database.error();
}

RowCursor::RowCursor(const Database& database, std::string_view table, std::span<const std::string> columns,
                     std::string_view rest)
    : query_(database, row_query(table, columns, rest)), cells_(columns.size()), bytes_(columns.size()) {
  sqlite3_bind_pointer(query_.get(), 1, this, kPointerType, nullptr);
}

bool RowCursor::find(int64_t parameter) {
  query_.reset();
  sqlite3_bind_int64(query_.get(), 2, parameter);
  return next();
}

void RowCursor::keep_row(sqlite3_context* /*context*/, int /*count*/, sqlite3_value** values) noexcept {
  RowCursor& cursor = *static_cast<RowCursor*>(sqlite3_value_pointer(values[0], kPointerType));
  for (size_t column = 0; column < cursor.cells_.size(); ++column) {
    sqlite3_value* value = values[column + 1];
    Cell& cell = cursor.cells_[column] = {sqlite3_value_type(value)};
    if (cell.type == SQLITE_INTEGER) {
      cell.number = sqlite3_value_int64(value);
    } else if (cell.type == SQLITE_FLOAT) {
      cell.number = std::bit_cast<int64_t>(sqlite3_value_double(value));
    } else if (cell.type != SQLITE_NULL) {
      const auto* bytes = static_cast<const char*>(sqlite3_value_blob(value));
      cell.bytes = cursor.bytes_[column] =
          std::string_view(bytes, static_cast<size_t>(sqlite3_value_bytes(value)));
    }
  }
}

}  // namespace ktrace::store::format2
