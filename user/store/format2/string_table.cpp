#include "store/format2/string_table.h"

#include <array>
#include <random>
#include <utility>

namespace ktrace::store::format2 {

// The seed is random, so that no traced program can aim for a collision.
StringTable::StringTable(const Database& database, std::string_view name)
    : table_(database, std::string(name)) {
  std::random_device random;
  seed_ = std::uniform_int_distribution<uint64_t>()(random);
}

StringTable::Entry StringTable::use(const Key& key, Cells rest) {
  constexpr size_t kGeneration = 50'000;
  const auto matches = [&](const Known& known) { return known.high_hash == key.high_hash; };
  Known* found = recent_.find(key.low_hash, matches);
  if (found == nullptr) {
    const Known* old = older_.find(key.low_hash, matches);
    const Entry entry = old != nullptr ? old->entry : Entry{table_.extent().last_id + 1};
    if (old == nullptr) {
      new_row_ = {Cell::integer(entry.id), Cell{key.type, 0, key.bytes}};
      new_row_.insert(new_row_.end(), rest.begin(), rest.end());
      table_.put(new_row_);
    }
    if (recent_.size() == kGeneration) older_ = std::exchange(recent_, {});
    found = &recent_.insert(key.low_hash, {key.high_hash, entry});
  }
  ++found->entry.uses;
  return found->entry;
}

void StringTable::forget() {
  const auto is_gone = [last = table_.extent().last_id](const Known& each) { return each.entry.id > last; };
  recent_.erase_if(is_gone);
  older_.erase_if(is_gone);
}

}  // namespace ktrace::store::format2
