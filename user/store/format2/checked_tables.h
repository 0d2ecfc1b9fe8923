// Tables in which no change goes unnoticed.
//
// Each row ends in a checksum of its values. The table `manifest` has each table's number of rows and highest
// id, and a checksum of each table's and view's definition. All are written in the same transaction as the
// rows, so a killed writer leaves them true. They cover values and not pages, so a file stays valid when
// another program folds in its WAL, vacuums it or adds an index to it.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "model/facts.h"
#include "store/format2/row_cursor.h"

namespace ktrace::store::format2 {

// A row's first cell is its id. The checksum is not among the cells.
using Cells = std::span<const Cell>;

// `columns` are those between the id and the checksum, as CREATE TABLE spells them.
std::string create_table_sql(std::string_view name, std::string_view columns);
std::string create_manifest_sql();

struct TableExtent {
  int64_t rows = 0;
  Id last_id = 0;

  bool operator==(const TableExtent&) const = default;
};

// Holds rows back, and inserts several with one statement: for a short row, running a statement costs more
// than storing the row.
class TableWriter {
 public:
  TableWriter(const Database& database, std::string name);

  // Replaces any row that has the same id.
  void put(Cells cells);
  // Stores the rows that were held back. Call it before the transaction ends.
  void flush();
  void clear();

  // Call one of these after each transaction.
  void committed() { committed_ = extent_; }
  void rolled_back();

  [[nodiscard]] const std::string& name() const { return name_; }
  // Rows that are held back count in `last_id`, but not yet in `rows`.
  [[nodiscard]] TableExtent extent() const { return extent_; }
  // True if the extent has changed since the last commit, or if there has been no commit.
  [[nodiscard]] bool has_new_extent() const { return committed_ != extent_; }
  [[nodiscard]] bool has_committed() const { return committed_.has_value(); }

 private:
  // For a fixed number of rows. Each is prepared when it is first needed.
  struct Statements {
    std::optional<Statement> insert, replace;
  };

  void store(Statements& statements, Cells cells);

  const Database& database_;
  std::string name_;
  size_t columns_, cells_in_batch_;
  Statements for_one_, for_batch_;
  std::optional<Statement> delete_all_;
  // With their checksums. Until the flush, the `number` of a text or a blob is its place in `held_bytes_`.
  std::vector<Cell> held_;
  std::string held_bytes_;
  TableExtent extent_;
  std::optional<TableExtent> committed_;
};

class ManifestWriter {
 public:
  explicit ManifestWriter(const Database& database);

  // Call last in each transaction, with every table. It flushes them.
  void write(std::span<TableWriter* const> tables);
  void committed() { table_.committed(); }
  void rolled_back() { table_.rolled_back(); }

 private:
  TableWriter table_;
  std::vector<std::pair<std::string, int64_t>> definitions_;  // Each name, with the checksum of its SQL.
};

// By table. Read it before any TableReader is made. Throws if a definition has changed.
using Manifest = std::map<std::string, TableExtent, std::less<>>;
Manifest read_manifest(const Database& database);

// Throws an Error for a row that has changed, gone or appeared.
class TableReader {
 public:
  TableReader(const Database& database, const Manifest& manifest, std::string_view name);

  // In order of id, until `visit` gives false.
  void scan(const std::function<bool(Cells)>& visit) const;

  // Empty if there is no such row. The cells last until the next call.
  Cells find(Id id);

  // The place of a column among the cells. Nothing if the file is older than the column.
  [[nodiscard]] std::optional<size_t> column(std::string_view name) const;
  [[nodiscard]] Id last_id() const { return extent_.last_id; }

 private:
  const Database& database_;
  std::string name_;
  TableExtent extent_;
  std::vector<std::string> columns_;
  RowCursor find_;
  std::optional<std::vector<Id>> ids_;  // All of them, once a row has not been found.
};

}  // namespace ktrace::store::format2
