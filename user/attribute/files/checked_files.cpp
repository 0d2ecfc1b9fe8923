#include "attribute/files/checked_files.h"

#include "base/hash.h"

namespace ktrace::attribute {
namespace {

constexpr size_t kMostCheckedBytes = 128 << 20, kBytesOfACheck = 160;

// A path can be spelt in many ways, and overlay filesystems give stat other inode numbers than they use.
uint64_t version_hash(Nanos modified, int64_t size_bytes) {
  return hash_number(hash_number(static_cast<uint64_t>(modified.count())) +
                     static_cast<uint64_t>(size_bytes));
}

}  // namespace

const uint32_t* CheckedFiles::place_of(std::string_view path) const {
  return places_.find(hash_bytes(path), [&](uint32_t place) { return checks_[place].path == path; });
}

void CheckedFiles::add(std::string path, const FileTouched& checked, Nanos time) {
  if (checked.outcome == Outcome::other_error || bytes_ > kMostCheckedBytes) {
    whole_ = false;
    return;
  }
  const auto modified = checked.outcome == Outcome::hit ? std::optional(checked.modified) : std::nullopt;
  if (const uint64_t version = version_hash(checked.modified, checked.size_bytes);
      modified && versions_.find(version) == nullptr) {
    versions_.insert(version, true);
    bytes_ += 4 * sizeof version;
  }
  if (const uint32_t* place = place_of(path)) {
    Check& check = checks_[*place];
    if (std::exchange(check.latest, modified) != modified) check.change_seen = time;
    check.size_bytes = checked.size_bytes;
    return;
  }
  bytes_ += kBytesOfACheck + path.size();
  places_.insert(hash_bytes(path), static_cast<uint32_t>(checks_.size()));
  checks_.push_back({std::move(path), time, time, modified, modified, checked.size_bytes, commands_});
}

const CheckedFiles::Check* CheckedFiles::find(std::string_view path) const {
  const uint32_t* place = place_of(path);
  return place != nullptr ? &checks_[*place] : nullptr;
}

bool CheckedFiles::has_seen(const File& file) const {
  return versions_.find(version_hash(file.modified, file.size_bytes.value_or(0))) != nullptr;
}

const CheckedFiles::Check* CheckedFiles::newer_after(const Check& target) const {
  constexpr size_t kMostPrerequisites = 256;
  const size_t first = *place_of(target.path) + 1;
  for (size_t place = first; place < std::min(checks_.size(), first + kMostPrerequisites); ++place) {
    const Check& check = checks_[place];
    if (check.commands_before != target.commands_before) break;
    if (check.first > target.first) return &check;
  }
  return nullptr;
}

}  // namespace ktrace::attribute
