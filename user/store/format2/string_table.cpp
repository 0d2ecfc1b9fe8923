#include "store/format2/string_table.h"

#include <array>
#include <random>
#include <utility>

#include "base/hash.h"
#include "store/format2/tables.h"

namespace ktrace::store::format2 {

// The seed is random, so that no traced program can aim for a collision.
StringTable::StringTable(const Database& database) : table_(database, std::string(kStringTable)) {
  std::random_device random;
  seed_ = std::uniform_int_distribution<uint64_t>()(random);
}

StringTable::Entry StringTable::use(const Cell& value) {
  constexpr size_t kGeneration = 50'000;
  const XXH128_hash_t hash = XXH3_128bits_withSeed(value.bytes.data(), value.bytes.size(),
                                                   seed_ + static_cast<uint64_t>(value.type));
  const Key key(hash.low64, hash.high64);
  auto found = recent_.find(key);
  if (found == recent_.end()) {
    const auto old = older_.find(key);
    const Entry entry = old != older_.end() ? old->second : Entry{table_.extent().last_id + 1};
    if (old == older_.end()) table_.put(std::array{Cell::integer(entry.id), value});
    if (recent_.size() == kGeneration) older_ = std::exchange(recent_, {});
    found = recent_.emplace(key, entry).first;
  }
  ++found->second.uses;
  return found->second;
}

void StringTable::forget() {
  const auto is_gone = [last = table_.extent().last_id](const auto& each) { return each.second.id > last; };
  std::erase_if(recent_, is_gone);
  std::erase_if(older_, is_gone);
}

}  // namespace ktrace::store::format2
