// The little of SQLite that ktrace uses, with errors as exceptions that name the file.
#pragma once

#include <sqlite3.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/handle.h"

namespace ktrace::store {

Error damaged_file(const std::string& path, const std::string& how);

class Database {
 public:
  // Two are for a file that nobody is writing: `read_alone` ignores any WAL, and `read_unlocked` keeps the
  // WAL's index in memory, where SQLite would otherwise have to create a file for it.
  enum class Use : uint8_t { read, read_alone, read_unlocked, write };

  // The path must not end in a symbolic link.
  Database(std::string path, Use use);

  // A private database that SQLite keeps in an unnamed file under $TMPDIR, for data that outgrows memory.
  struct Temporary {};
  explicit Database(Temporary /*tag*/);

  void execute(const std::string& sql) const;
  [[nodiscard]] int64_t integer(const std::string& sql) const;
  [[nodiscard]] int64_t bytes() const { return integer("PRAGMA page_count") * integer("PRAGMA page_size"); }

  // The rows that the last statement changed.
  [[nodiscard]] int changes() const { return sqlite3_changes(get()); }
  // Gives up the cache of pages, since a report may have hundreds of files open.
  void release_memory() const { sqlite3_db_release_memory(get()); }

  [[nodiscard]] sqlite3* get() const { return handle_.get(); }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Error error() const;
  [[nodiscard]] Error damaged(const std::string& how) const { return damaged_file(path_, how); }

 private:
  std::string path_;
  bool writable_;
  Fd folder_;  // Only for a path that is too long for SQLite.
  Handle<sqlite3, sqlite3_close_v2> handle_;
};

// One value of a row, of any of SQLite's types. Text and blobs point to bytes that are kept elsewhere.
struct Cell {
  int type = SQLITE_NULL;
  int64_t number = 0;  // For a real, its bits.
  std::string_view bytes{};

  static Cell integer(int64_t value) { return {SQLITE_INTEGER, value}; }
  // SQLite would store NaN as null, and -0.0 as 0.
  static Cell real(double value) {
    return std::isnan(value) ? Cell() : Cell{SQLITE_FLOAT, std::bit_cast<int64_t>(value + 0.0)};
  }
  static Cell text(std::string_view value) { return {SQLITE_TEXT, 0, value}; }
  static Cell blob(std::string_view value) { return {SQLITE_BLOB, 0, value}; }

  [[nodiscard]] bool is_null() const { return type == SQLITE_NULL; }
  [[nodiscard]] double as_real() const { return std::bit_cast<double>(number); }
};

class Statement {
 public:
  Statement(const Database& database, const std::string& sql);

  // Binds the next parameters. Text must outlive the step.
  template <typename... Values>
  Statement& bind(const Values&... values) {
    (bind_one(values), ...);
    return *this;
  }

  // False at the end, when the statement is ready to be bound again.
  bool step();
  void reset();
  // Starts a query afresh with its one parameter. False if that gives no row.
  bool find(int64_t parameter);

  [[nodiscard]] sqlite3_stmt* get() const { return handle_.get(); }
  [[nodiscard]] std::vector<std::string> column_names() const;

  // Each reads the next column of the row.
  std::optional<int64_t> maybe_integer();
  double real() { return sqlite3_column_double(handle_.get(), column_++); }
  int64_t integer() { return maybe_integer().value_or(0); }
  std::string_view text();

 private:
  void bind_one(const Cell& cell);
  void bind_one(std::span<const Cell> cells);
  void bind_one(int64_t value) { bind_one(Cell::integer(value)); }
  void bind_one(std::string_view text) { bind_one(Cell::text(text)); }

  const Database& database_;
  Handle<sqlite3_stmt, sqlite3_finalize> handle_;
  int parameter_ = 0;
  int column_ = 0;
};

}  // namespace ktrace::store
