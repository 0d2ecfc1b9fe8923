// Reads whole rows of a wide table.
//
// Asking SQLite for each column in turn takes as long as the query itself. So the query passes all the
// columns to a function, which gets them as an array.
#pragma once

#include <span>
#include <vector>

#include "store/sqlite.h"

namespace ktrace::store::format2 {

// Call once for each database, before any RowCursor is made.
void enable_row_cursors(const Database& database);

class RowCursor {
 public:
  // `rest` is the part of the query after the table's name.
  RowCursor(const Database& database, std::string_view table, std::span<const std::string> columns,
            std::string_view rest);
  RowCursor(const RowCursor&) = delete;
  RowCursor& operator=(const RowCursor&) = delete;
  ~RowCursor() = default;

  // These two are false if there is no row. `find` starts afresh, with a value for the one parameter in
  // `rest`.
  bool next() { return query_.step(); }
  bool find(int64_t parameter);

  // They last until the cursor moves.
  [[nodiscard]] std::span<const Cell> cells() const { return cells_; }

 private:
  friend void enable_row_cursors(const Database& database);
  static void keep_row(sqlite3_context* context, int count, sqlite3_value** values) noexcept;

  Statement query_;
  std::vector<Cell> cells_;
  std::vector<std::string> bytes_;  // Of each cell that is text or a blob.
};

}  // namespace ktrace::store::format2
