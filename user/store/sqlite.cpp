#include "store/sqlite.h"

#include <fcntl.h>
#include <fmt/format.h>

#include "base/files.h"
#include "base/path.h"

namespace ktrace::store {
namespace {

constexpr size_t kLongestPath = 480;  // SQLite has room for 512 bytes, with a suffix.
constexpr int kLongestValue = 16 << 20;

// SQLite would take a lock at each allocation, to keep statistics that nobody reads. This must come before
// any other use of it.
void configure_sqlite() {
  [[maybe_unused]] static const int result = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

// SQLite's own VFS would make a path absolute, which fails in a deep directory, and would resolve its links,
// which defeats the O_NOFOLLOW with which it opens each file.
sqlite3_vfs with_plain_paths(const char* base, const char* name) {
  sqlite3_vfs changed = *sqlite3_vfs_find(base);
  changed.zName = name;
  changed.xFullPathname = [](sqlite3_vfs* /*vfs*/, const char* path, int room, char* out) {
    sqlite3_snprintf(room, out, "%s", path);
    return SQLITE_OK;
  };
  return changed;
}

const char* vfs_for(Database::Use use) {
  static sqlite3_vfs locking = with_plain_paths("unix", "plain-path");
  static sqlite3_vfs unlocked = with_plain_paths("unix-none", "plain-path-unlocked");
  [[maybe_unused]] static const int registered =
      sqlite3_vfs_register(&locking, 0) | sqlite3_vfs_register(&unlocked, 0);
  return (use == Database::Use::read_unlocked ? unlocked : locking).zName;
}

// "./" keeps a name such as ":memory:" plain.
std::string uri_of(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "file:./";
  for (const char c : path)
    uri += c == '%' || c == '?' || c == '#' ? fmt::format("%{:02x}", int{c}) : std::string(1, c);
  return uri;
}

}  // namespace

Database::Database(std::string path, Use use) : path_(std::move(path)), writable_(use == Use::write) {
  configure_sqlite();
  if (path_.size() > kLongestPath)
    folder_ = Fd(open(std::string(dir_name(path_)).c_str(), O_PATH | O_CLOEXEC));
  const std::string uri =
      uri_of(folder_ ? descriptor_path(folder_).append("/").append(base_name(path_)) : path_) +
      (use == Use::read_alone ? "?immutable=1" : "");
  sqlite3* handle = nullptr;
  const int flags =
      SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX | (writable_ ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY);
  const int result = sqlite3_open_v2(uri.c_str(), &handle, flags, vfs_for(use));
  handle_.reset(handle);
  if (result != SQLITE_OK) throw error();
  sqlite3_busy_timeout(handle, 2000);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  if (writable_) return;
  // A file from elsewhere could have an endless view, or a virtual table, in the place of a table.
  sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  sqlite3_drop_modules(handle, nullptr);
  sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, kLongestValue);
  if (use != Use::read_unlocked) return;
  sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  execute("PRAGMA locking_mode = EXCLUSIVE");
}

Database::Database(Temporary /*tag*/) : writable_(true) {
  configure_sqlite();
  sqlite3* handle = nullptr;
  const int result = sqlite3_open_v2("", &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  if (result != SQLITE_OK) throw error();
  // The cache is also the memory in which SQLite sorts: 8 MiB.
  execute("PRAGMA temp_store = FILE; PRAGMA journal_mode = OFF; PRAGMA cache_size = -8192");
}

Error damaged_file(const std::string& path, const std::string& how) {
  return Error(path + " is damaged: " + how, "copy it again from its source, or record the build again",
               ErrorKind::damaged_recording, path);
}

Error Database::error() const {
  const int code = sqlite3_errcode(get());
  std::string reason = sqlite3_errmsg(get());
  if (!writable_ &&
      (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR || code == SQLITE_TOOBIG))
    return damaged(reason);
  const int number = sqlite3_system_errno(get());
  if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && number != 0) reason = describe_errno(number);
  if (path_.empty())
    return Error("cannot write a temporary file: " + reason, "set TMPDIR to a folder that has free space");
  if (writable_)
    return Error("cannot write " + path_ + ": " + reason, "free some space, or choose another file with -o");
  return Error("cannot read " + path_ + ": " + reason,
               "an unfinished recording needs its -wal file beside it, and you must be allowed to read both");
}

void Database::execute(const std::string& sql) const {
  if (sqlite3_exec(get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) throw error();
}

int64_t Database::integer(const std::string& sql) const {
  Statement query(*this, sql);
  return query.step() ? query.integer() : 0;
}

Statement::Statement(const Database& database, const std::string& sql) : database_(database) {
  sqlite3_stmt* handle = nullptr;
  if (sqlite3_prepare_v2(database.get(), sql.c_str(), -1, &handle, nullptr) != SQLITE_OK)
    throw database.error();
  handle_.reset(handle);
}

bool Statement::step() {
  column_ = 0;
  const int result = sqlite3_step(handle_.get());
  if (result == SQLITE_ROW) return true;
  reset();
  if (result != SQLITE_DONE) throw database_.error();
  return false;
}

void Statement::reset() {
  parameter_ = 0;
  sqlite3_reset(handle_.get());
}

std::optional<int64_t> Statement::maybe_integer() {
  sqlite3_value* value = sqlite3_column_value(handle_.get(), column_++);
  if (sqlite3_value_type(value) == SQLITE_NULL) return std::nullopt;
  return sqlite3_value_int64(value);
}

std::string_view Statement::text() {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column_));
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(handle_.get(), column_++))};
}

bool Statement::find(int64_t parameter) {
  reset();
  return bind(parameter).step();
}

std::vector<std::string> Statement::column_names() const {
  std::vector<std::string> names(static_cast<size_t>(sqlite3_column_count(get())));
  for (int column = 0; std::string & name : names) name = sqlite3_column_name(get(), column++);
  return names;
}

void Statement::bind_one(const Cell& cell) {
  sqlite3_stmt* statement = handle_.get();
  const int place = ++parameter_;
  const char* bytes = cell.bytes.empty() ? "" : cell.bytes.data();  // A null pointer would bind NULL.
  if (cell.type == SQLITE_INTEGER) {
    sqlite3_bind_int64(statement, place, cell.number);
  } else if (cell.type == SQLITE_FLOAT) {
    sqlite3_bind_double(statement, place, cell.as_real());
  } else if (cell.type == SQLITE_TEXT) {
    sqlite3_bind_text64(statement, place, bytes, cell.bytes.size(), SQLITE_STATIC, SQLITE_UTF8);
  } else if (cell.type == SQLITE_BLOB) {
    sqlite3_bind_blob64(statement, place, bytes, cell.bytes.size(), SQLITE_STATIC);
  } else {
    sqlite3_bind_null(statement, place);
  }
}

void Statement::bind_one(std::span<const Cell> cells) {
  for (const Cell& cell : cells) bind_one(cell);
}

}  // namespace ktrace::store
