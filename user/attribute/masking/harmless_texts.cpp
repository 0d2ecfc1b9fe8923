#include "attribute/masking/harmless_texts.h"

#include "base/hash.h"

namespace ktrace::attribute {

bool HarmlessTexts::has(std::string_view text, uint64_t hash) const {
  const auto matches = [&](Span span) { return std::string_view(&bytes_[span.start], span.length) == text; };
  return spans_.find(hash, matches) != nullptr;
}

bool HarmlessTexts::contains(std::string_view text, uint64_t version) const {
  return version == version_ && has(text, hash_bytes(text));
}

std::vector<bool> HarmlessTexts::contains_each(std::span<const std::string> texts, uint64_t version) const {
  std::vector<bool> found(texts.size());
  if (version != version_) return found;
  std::vector<uint64_t> hashes(texts.size());
  for (size_t at = 0; at < texts.size(); ++at) spans_.prefetch(hashes[at] = hash_bytes(texts[at]));
  for (size_t at = 0; at < texts.size(); ++at) found[at] = has(texts[at], hashes[at]);
  return found;
}

void HarmlessTexts::add(std::string_view text, uint64_t version) {
  constexpr size_t kMaxTexts = 32 << 10, kMaxBytes = 2 << 20;
  if (text.size() > kMaxLength || contains(text, version)) return;
  if (version != version_ || spans_.size() == kMaxTexts || bytes_.size() + text.size() > kMaxBytes) {
    version_ = version;
    bytes_.clear();
    spans_ = {};
  }
  spans_.insert(hash_bytes(text), {static_cast<uint32_t>(bytes_.size()), static_cast<uint32_t>(text.size())});
  bytes_ += text;
}

}  // namespace ktrace::attribute
