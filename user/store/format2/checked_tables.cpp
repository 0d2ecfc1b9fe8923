#include "store/format2/checked_tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/hash.h"
#include "base/text.h"

namespace ktrace::store::format2 {
namespace {

constexpr std::string_view kManifest = "manifest";
constexpr size_t kMostColumns = 128;
constexpr size_t kMostParameters = 999;  // Of one statement, before SQLite 3.32.
constexpr size_t kMostRowsInBatch = 32, kMostHeldBytes = 256 << 10;

// The table's name goes into it, so that one table's page cannot pass for another's.
int64_t checksum_of(std::string_view table, Cells cells) {
  std::array<uint64_t, kMostColumns> values;
  std::array<uint8_t, kMostColumns> types;
  for (size_t at = 0; at < cells.size(); ++at) {
    const Cell& cell = cells[at];
    types.at(at) = static_cast<uint8_t>(cell.type);
    values.at(at) = cell.bytes.empty() ? static_cast<uint64_t>(cell.number) : hash_bytes(cell.bytes);
  }
  const uint64_t hash = XXH3_64bits(values.data(), cells.size() * sizeof(uint64_t)) ^
                        XXH3_64bits(types.data(), cells.size()) ^ hash_bytes(table);
  return static_cast<int32_t>(hash);  // SQLite stores a signed number of 32 bits in four bytes.
}

std::vector<std::string> columns_in(const Database& database, std::string_view table) {
  return Statement(database, fmt::format("SELECT * FROM {}", table)).column_names();
}

Error changed(const Database& database, std::string_view table) {
  return database.damaged(fmt::format("its table {} does not match its checksums", table));
}

Cells read_checked(const Database& database, std::string_view table, const RowCursor& row) {
  const Cells cells = row.cells();
  if (cells.size() < 2 || cells.size() > kMostColumns) throw changed(database, table);
  const Cells values = cells.first(cells.size() - 1);
  if (cells.back().number != checksum_of(table, values)) throw changed(database, table);
  return values;
}

std::string insert_sql(std::string_view on_conflict, std::string_view table, size_t columns, size_t rows) {
  const std::string row = fmt::format("({})", fmt::join(std::vector(columns, '?'), ","));
  return fmt::format("INSERT OR {} INTO {} VALUES {}", on_conflict, table, join(std::vector(rows, row), ","));
}

TableExtent extent_of(const Database& database, const Manifest& manifest, std::string_view table) {
  const auto found = manifest.find(table);
  if (found == manifest.end()) throw changed(database, kManifest);
  return found->second;
}

std::vector<std::pair<std::string, int64_t>> definitions_in(const Database& database) {
  std::vector<std::pair<std::string, int64_t>> definitions;
  for (Statement row(database, "SELECT name, sql FROM sqlite_master"); row.step();) {
    const std::string_view name = row.text();
    definitions.emplace_back(name, static_cast<int64_t>(hash_bytes(row.text())));
  }
  return definitions;
}

}  // namespace

std::string create_table_sql(std::string_view name, std::string_view columns) {
  return fmt::format("CREATE TABLE {}(id INTEGER PRIMARY KEY, {}, checksum INT);", name, columns);
}

std::string create_manifest_sql() {
  return create_table_sql(kManifest, "name TEXT, definition INT, row_count INT, last_id INT");
}

TableWriter::TableWriter(const Database& database, std::string name)
    : database_(database),
      name_(std::move(name)),
      columns_(columns_in(database, name_).size()),
      cells_in_batch_(columns_ * std::min(kMostRowsInBatch, kMostParameters / columns_)) {}

void TableWriter::put(Cells cells) {
  held_.insert(held_.end(), cells.begin(), cells.end());
  for (Cell& cell : std::span(held_).last(cells.size())) {
    if (cell.bytes.empty()) continue;
    cell.number = std::ssize(held_bytes_);
    held_bytes_ += cell.bytes;
  }
  held_.push_back(Cell::integer(checksum_of(name_, cells)));
  extent_.last_id = std::max(extent_.last_id, cells[0].number);
  if (held_.size() == cells_in_batch_ || held_bytes_.size() > kMostHeldBytes) flush();
}

void TableWriter::flush() {
  for (Cell& cell : held_) {
    if (!cell.bytes.empty()) cell.bytes = {held_bytes_.data() + cell.number, cell.bytes.size()};
  }
  if (held_.size() == cells_in_batch_) {
    store(for_batch_, held_);
  } else {
    for (size_t at = 0; at < held_.size(); at += columns_)
      store(for_one_, Cells(held_).subspan(at, columns_));
  }
  held_.clear();
  held_bytes_.clear();
}

// REPLACE alone would not tell how many of the rows are new.
void TableWriter::store(Statements& statements, Cells cells) {
  const size_t rows = cells.size() / columns_;
  const auto run = [&](std::optional<Statement>& statement, std::string_view on_conflict) {
    if (!statement) statement.emplace(database_, insert_sql(on_conflict, name_, columns_, rows));
    statement->bind(cells).step();
  };
  run(statements.insert, "IGNORE");
  const int added = database_.changes();
  extent_.rows += added;
  if (std::cmp_less(added, rows)) run(statements.replace, "REPLACE");
}

void TableWriter::clear() {
  flush();
  // Before the first commit, the table may have the rows of an earlier writer.
  if (extent_.rows == 0 && has_committed()) return;
  if (!delete_all_) delete_all_.emplace(database_, "DELETE FROM " + name_ + " WHERE 1");
  delete_all_->step();
  extent_ = {};
}

void TableWriter::rolled_back() {
  held_.clear();
  held_bytes_.clear();
  extent_ = committed_.value_or(TableExtent());
}

ManifestWriter::ManifestWriter(const Database& database)
    : table_(database, std::string(kManifest)), definitions_(definitions_in(database)) {}

void ManifestWriter::write(std::span<TableWriter* const> tables) {
  for (TableWriter* table : tables) table->flush();
  Id id = 0;
  for (const auto& [name, definition] : definitions_) {
    ++id;
    const auto table = std::ranges::find(tables, name, &TableWriter::name);
    const TableExtent extent = table != tables.end() ? (*table)->extent() : TableExtent();
    if (table != tables.end() ? !(*table)->has_new_extent() : table_.has_committed()) continue;
    table_.put(std::array{Cell::integer(id), Cell::text(name), Cell::integer(definition),
                          Cell::integer(extent.rows), Cell::integer(extent.last_id)});
  }
  table_.flush();
}

Manifest read_manifest(const Database& database) {
  const auto definitions = definitions_in(database);
  Manifest manifest;
  enable_row_cursors(database);
  const auto columns =
      std::to_array<std::string>({"id", "name", "definition", "row_count", "last_id", "checksum"});
  for (RowCursor row(database, kManifest, columns, ""); row.next();) {
    const Cells cells = read_checked(database, kManifest, row);
    const std::pair definition(std::string(cells[1].bytes), cells[2].number);
    if (std::ranges::count(definitions, definition) != 1)
      throw database.damaged("the definition of " + definition.first + " has changed");
    manifest[definition.first] = {cells[3].number, cells[4].number};
  }
  return manifest;
}

TableReader::TableReader(const Database& database, const Manifest& manifest, std::string_view name)
    : database_(database),
      name_(name),
      extent_(extent_of(database, manifest, name)),
      columns_(columns_in(database, name)),
      find_(database, name, columns_, "WHERE id = ?") {}

std::optional<size_t> TableReader::column(std::string_view name) const {
  const auto found = std::ranges::find(columns_, name);
  return found != columns_.end() ? std::optional<size_t>(found - columns_.begin()) : std::nullopt;
}

// Rows that are each sound, in rising order and as many as were written, are the rows that were written.
void TableReader::scan(const std::function<bool(Cells)>& visit) const {
  TableExtent seen;
  for (RowCursor row(database_, name_, columns_, "ORDER BY id"); row.next();) {
    const Cells cells = read_checked(database_, name_, row);
    if (cells[0].number <= seen.last_id) throw changed(database_, name_);
    seen = {seen.rows + 1, cells[0].number};
    if (!visit(cells)) return;
  }
  if (seen.rows != extent_.rows || seen.last_id != extent_.last_id) throw changed(database_, name_);
}

Cells TableReader::find(Id id) {
  if (id <= 0 || id > extent_.last_id) return {};
  if (find_.find(id)) {
    const Cells cells = read_checked(database_, name_, find_);
    if (cells[0].number != id) throw changed(database_, name_);
    return cells;
  }
  // The row may never have been written, or damage may have led the search astray. Only a scan can tell.
  if (!ids_) {
    std::vector<Id> ids;
    scan([&](Cells cells) {
      ids.push_back(cells[0].number);
      return true;
    });
    ids_ = std::move(ids);
  }
  if (std::ranges::binary_search(*ids_, id)) throw changed(database_, name_);
  return {};
}

}  // namespace ktrace::store::format2
