// Numbers the places that lookups are blamed on. A large host has thousands of these tables in use at once,
// so what a table costs is its cache misses. It therefore keeps everything in three arrays.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/flat_table.h"
#include "base/hash.h"
#include "model/facts.h"

namespace ktrace::attribute {

// Does not own its texts.
struct Place {
  Place(Blame::Kind its_kind, std::string_view its_name, std::string_view its_origin)
      : Place(its_kind, its_name, its_origin,
              hash_bytes(its_name) + 3 * hash_bytes(its_origin) + static_cast<uint64_t>(its_kind)) {}
  Place(Blame::Kind its_kind, std::string_view its_name, std::string_view its_origin, uint64_t its_hash)
      : hash(its_hash), kind(its_kind), name(its_name), origin(its_origin) {}

  bool operator==(const Place&) const = default;

  uint64_t hash;
  Blame::Kind kind;
  std::string_view name, origin;
};

class PlaceTable {
 public:
  // Numbers count from 0, so a new place gets the number `size()`.
  uint32_t number_of(const Place& place) {
    const auto is_it = [&](uint32_t number) { return (*this)[number] == place; };
    if (const uint32_t* known = numbers_.find(place.hash, is_it)) return *known;
    entries_.push_back({place.hash, static_cast<uint32_t>(texts_.size()),
                        static_cast<uint32_t>(place.name.size()), static_cast<uint32_t>(place.origin.size()),
                        place.kind});
    texts_.append(place.name).append(place.origin);
    return numbers_.insert(place.hash, size() - 1);
  }

  // Its texts last until the table next changes.
  Place operator[](uint32_t number) const {
    const Entry& entry = entries_[number];
    const char* name = &texts_[entry.start];
    return {entry.kind, {name, entry.name_bytes}, {name + entry.name_bytes, entry.origin_bytes}, entry.hash};
  }

  void reserve(size_t places) {
    entries_.reserve(places);
    numbers_.reserve(places);
  }

  [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(entries_.size()); }
  [[nodiscard]] size_t bytes() const {
    return texts_.capacity() + entries_.capacity() * sizeof(Entry) + numbers_.bytes();
  }

 private:
  struct Entry {
    uint64_t hash;
    uint32_t start, name_bytes, origin_bytes;  // In `texts_`.
    Blame::Kind kind;
  };

  std::string texts_;
  std::vector<Entry> entries_;
  FlatTable<uint32_t> numbers_;
};

}  // namespace ktrace::attribute
