#include "attribute/masking/late_paths.h"

#include "attribute/masking/word_shapes.h"

namespace ktrace::attribute {

LatePaths::LatePaths(std::span<const std::string> whole, const track::PackedWords& masked, std::string cwd)
    : cwd_(std::move(cwd)) {
  constexpr size_t kMaxWords = 64;
  for (size_t index = 0; index < masked.size() && words_.size() < kMaxWords; ++index) {
    const std::string_view word = masked[index];
    if (!word.ends_with(kMask)) continue;
    const size_t start = word.size() - kMask.size();
    if (!whole[index].starts_with(word.substr(0, start))) continue;
    std::string path = whole[index].substr(start);
    if (is_plain_name(path)) words_.push_back({index, start, std::move(path)});
  }
}

void LatePaths::touched(std::string_view path) {
  for (Word& word : words_) word.touched |= word.path == path;
}

std::optional<Program> LatePaths::restored(const track::KeptProgram& program, const Masker& masker) const {
  std::optional<Program> restored;
  for (const Word& word : words_) {
    if (!word.touched && !masker.exists(cwd_, word.path)) continue;
    if (!restored) restored = program.unpacked();
    restored->argv[word.index].replace(word.start, std::string::npos, masker.mask_known(word.path));
  }
  return restored;
}

}  // namespace ktrace::attribute
