// The little of SQLite that ktrace uses, with errors as exceptions that name the file.
#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/handle.h"

namespace ktrace::store {

Error damaged_file(const std::string& path, const std::string& how);

class Database {
 public:
  // `read_alone` ignores any log, and is for a file that nobody is writing.
  enum class Use : uint8_t { read, read_alone, write };

  // The path must not end in a symbolic link.
  Database(std::string path, Use use);

  void execute(const std::string& sql) const;
  [[nodiscard]] int64_t integer(const std::string& sql) const;
  [[nodiscard]] int64_t bytes() const { return integer("PRAGMA page_count") * integer("PRAGMA page_size"); }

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

struct Blob {
  std::string_view bytes;
};

struct Real {
  double value;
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

  // Each reads the next column of the row.
  std::optional<int64_t> maybe_integer();
  double real() { return sqlite3_column_double(handle_.get(), column_++); }
  int64_t integer() { return maybe_integer().value_or(0); }
  std::string_view text();

 private:
  void bind_one(int64_t value);
  void bind_one(Real real) { sqlite3_bind_double(handle_.get(), ++parameter_, real.value); }
  void bind_one(std::string_view text);
  void bind_one(Blob blob);
  template <typename T>
  void bind_one(const std::optional<T>& value) {
    if (value) return bind_one(*value);
    sqlite3_bind_null(handle_.get(), ++parameter_);
  }

  const Database& database_;
  Handle<sqlite3_stmt, sqlite3_finalize> handle_;
  int parameter_ = 0;
  int column_ = 0;
};

}  // namespace ktrace::store
