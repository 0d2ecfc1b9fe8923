// A hash table in one array, for the paths that run once for each word of each command. Unlike
// std::unordered_map, it allocates nothing for an entry, and is copied in one piece. The caller hashes and
// compares the keys, so a value may keep its key in any form.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace ktrace::inline base {

template <typename Value>
class FlatTable {
 public:
  // The value that has this hash and satisfies `matches`, or null. It lasts until the table next changes.
  [[nodiscard]] const Value* find(uint64_t hash, const auto& matches) const {
    if (slots_.empty()) return nullptr;
    for (size_t at = first_place(hash); slots_[at].hash != 0; at = next_place(at)) {
      if (slots_[at].hash == (hash | kUsed) && matches(slots_[at].value)) return &slots_[at].value;
    }
    return nullptr;
  }
  [[nodiscard]] Value* find(uint64_t hash, const auto& matches) {
    return const_cast<Value*>(std::as_const(*this).find(hash, matches));
  }
  // For a table whose keys are the hashes themselves.
  [[nodiscard]] const Value* find(uint64_t hash) const {
    return find(hash, [](const Value& /*any*/) { return true; });
  }
  [[nodiscard]] Value* find(uint64_t hash) { return const_cast<Value*>(std::as_const(*this).find(hash)); }

  // Starts to fetch the memory that `find` will read. In a large table, waiting for that is most of the cost,
  // and several fetches can overlap. Unless this is inlined early, gcc drops the call as having no effect.
  [[gnu::always_inline]] void prefetch(uint64_t hash) const {
    if (!slots_.empty()) __builtin_prefetch(&slots_[first_place(hash)]);
  }

  // The table must not yet have the value's key.
  Value& insert(uint64_t hash, Value value) {
    reserve(size_ + 1);
    return place({hash | kUsed, std::move(value)});
  }

  // At most half of the slots are used, which keeps searches short.
  void reserve(size_t values) {
    constexpr size_t kFewestSlots = 64;
    if (2 * values <= slots_.size()) return;
    rebuild(std::max(std::bit_ceil(2 * values), kFewestSlots), [](const Value& /*value*/) { return false; });
  }

  void erase_if(const auto& unwanted) { rebuild(slots_.size(), unwanted); }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t bytes() const { return slots_.size() * sizeof(Slot); }

 private:
  static constexpr uint64_t kUsed = uint64_t{1} << 63U;

  struct Slot {
    uint64_t hash = 0;  // With kUsed, or else 0.
    Value value{};
  };

  [[nodiscard]] size_t first_place(uint64_t hash) const { return hash & (slots_.size() - 1); }
  [[nodiscard]] size_t next_place(size_t at) const { return (at + 1) & (slots_.size() - 1); }

  Value& place(Slot slot) {
    size_t at = first_place(slot.hash);
    while (slots_[at].hash != 0) at = next_place(at);
    ++size_;
    return (slots_[at] = std::move(slot)).value;
  }

  void rebuild(size_t slots, const auto& unwanted) {
    size_ = 0;
    for (Slot& slot : std::exchange(slots_, std::vector<Slot>(slots))) {
      if (slot.hash != 0 && !unwanted(slot.value)) place(std::move(slot));
    }
  }

  std::vector<Slot> slots_;  // Their number is a power of two.
  size_t size_ = 0;
};

}  // namespace ktrace::inline base
