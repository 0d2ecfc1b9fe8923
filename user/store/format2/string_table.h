// Writes a table in which each text has one row, such as `string`, and gives the id of that row.
#pragma once

#include "base/flat_table.h"
#include "base/hash.h"
#include "store/format2/checked_tables.h"

namespace ktrace::store::format2 {

class StringTable {
 public:
  StringTable(const Database& database, std::string_view name);

  struct Entry {
    Id id = 0;
    int64_t uses = 0;
  };

  // A text or a blob, with its hash.
  struct Key {
    std::string_view bytes;
    int type = SQLITE_TEXT;
    uint64_t low_hash = 0, high_hash = 0;
  };

  // Also starts to fetch the entry, so it is faster to make several keys before any is used. Each `version`
  // of a text gets a row of its own.
  [[nodiscard]] Key key_of(std::string_view bytes, int type = SQLITE_TEXT, uint64_t version = 0) const {
    const XXH128_hash_t hash =
        XXH3_128bits_withSeed(bytes.data(), bytes.size(), (seed_ ^ version) + static_cast<uint64_t>(type));
    recent_.prefetch(hash.low64);
    return {bytes, type, hash.low64, hash.high64};
  }

  // Adds a row if the text or blob has none. `rest` has the cells of any further columns.
  Entry use(const Key& key, Cells rest = {});

  // These three give 0 for what is empty.
  Id id_of(const Key& key) { return key.bytes.empty() ? 0 : use(key).id; }
  Id id_of(std::string_view text) { return id_of(key_of(text)); }
  Id id_of_blob(std::string_view bytes) { return id_of(key_of(bytes, SQLITE_BLOB)); }

  // Call after a rollback, which takes the latest rows away.
  void forget();

  TableWriter& table() { return table_; }

 private:
  // A text is known by a hash of 128 bits. The table has the low half.
  struct Known {
    uint64_t high_hash = 0;
    Entry entry;
  };

  TableWriter table_;
  uint64_t seed_;
  std::vector<Cell> new_row_;
  // To bound memory, a text that has gone unused for a whole generation is forgotten, and may get a second
  // row.
  FlatTable<Known> recent_, older_;
};

}  // namespace ktrace::store::format2
