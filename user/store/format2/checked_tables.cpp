#include "store/format2/checked_tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/hash.h"

namespace ktrace::store::format2 {
namespace {

constexpr std::string_view kManifest = "manifest";
constexpr size_t kMostColumns = 128;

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

std::string insert_sql(const Database& database, std::string_view on_conflict, const std::string& table) {
  const std::vector<char> marks(columns_in(database, table).size(), '?');
  return fmt::format("INSERT OR {} INTO {} VALUES ({})", on_conflict, table, fmt::join(marks, ","));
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
      insert_(database, insert_sql(database, "IGNORE", name_)),
      replace_(database, insert_sql(database, "REPLACE", name_)) {}

void TableWriter::put(Cells cells) {
  const int64_t checksum = checksum_of(name_, cells);
  insert_.bind(cells, checksum).step();
  if (database_.changes() == 0) {
    replace_.bind(cells, checksum).step();
  } else {
    extent_ = {extent_.rows + 1, std::max(extent_.last_id, cells[0].number)};
  }
}

void TableWriter::clear() {
  database_.execute("DELETE FROM " + name_ + " WHERE 1");
  extent_ = {};
}

ManifestWriter::ManifestWriter(const Database& database)
    : table_(database, std::string(kManifest)), definitions_(definitions_in(database)) {}

void ManifestWriter::write(std::span<TableWriter* const> tables) {
  Id id = 0;
  for (const auto& [name, definition] : definitions_) {
    const auto table = std::ranges::find(tables, name, &TableWriter::name);
    const TableExtent extent = table != tables.end() ? (*table)->extent() : TableExtent();
    table_.put(std::array{Cell::integer(++id), Cell::text(name), Cell::integer(definition),
                          Cell::integer(extent.rows), Cell::integer(extent.last_id)});
  }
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
