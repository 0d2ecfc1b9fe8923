#include "attribute/masking/harmless_texts.h"

#include "base/hash.h"

namespace ktrace::attribute {

bool HarmlessTexts::contains(std::string_view text, uint64_t version) const {
  const auto matches = [&](Span span) { return std::string_view(&bytes_[span.start], span.length) == text; };
  return version == version_ && spans_.find(hash_bytes(text), matches) != nullptr;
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
