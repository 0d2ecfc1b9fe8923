#include "attribute/masking/value_set.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "attribute/masking/word_shapes.h"

namespace ktrace::attribute {

size_t ValueSet::prefix_hash(std::string_view text) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  uint32_t prefix = 0;
  static_assert(sizeof prefix == kMinValueLength);
  std::memcpy(&prefix, text.data(), std::min(sizeof prefix, text.size()));
  return (prefix * kGoldenRatio >> 40U) % kPrefixHashes;
}

void ValueSet::add(std::string_view value) {
  constexpr size_t kGenerationBytes = 1 << 20, kEntryOverheadBytes = 100, kMaxValueLength = 8 << 10;
  value = value.substr(0, kMaxValueLength);
  if (value.size() < kMinValueLength || generations_[0].values.contains(value)) return;
  ++changes_;
  if (generations_[0].bytes > kGenerationBytes) {
    generations_[1] = std::exchange(generations_[0], {});
    ++turnovers_;
  }
  Generation& newer = generations_[0];
  newer.values.emplace(value);
  newer.bytes += value.size() + kEntryOverheadBytes;
  newer.has_prefix[prefix_hash(value)] = true;
  std::vector<size_t>& lengths = newer.lengths[prefix_hash(value)];
  if (std::ranges::count(lengths, value.size()) == 0) lengths.push_back(value.size());
}

bool ValueSet::contains(std::string_view value) const {
  return generations_[0].values.contains(value) || generations_[1].values.contains(value);
}

size_t ValueSet::length_at(std::string_view text) const {
  const size_t hash = prefix_hash(text);
  size_t longest = 0;
  for (const Generation& generation : generations_) {
    if (!generation.has_prefix[hash]) continue;
    for (const size_t length : generation.lengths.at(hash)) {
      if (length > longest && length <= text.size() && generation.values.contains(text.substr(0, length)))
        longest = length;
    }
  }
  return longest;
}

bool ValueSet::mask_in(std::string& text) const {
  if (generations_[0].values.empty()) return false;
  std::string masked;
  size_t done = 0;  // The text before this has been copied or masked. Values may overlap.
  for (size_t at = 0; at + kMinValueLength <= text.size(); ++at) {
    const size_t length = length_at(std::string_view(text).substr(at));
    if (length == 0) continue;
    if (at >= done) masked.append(text, done, at - done).append(kMask);
    done = std::max(done, at + length);
  }
  if (done > 0) text = masked.append(text, done);
  return done > 0;
}

}  // namespace ktrace::attribute
