#include "attribute/repeats.h"

#include "attribute/blamed_path.h"
#include "base/hash.h"

namespace ktrace::attribute {
namespace {

constexpr size_t kMostWatched = 2048, kMostOften = kMostWatched / 2;
constexpr int64_t kOften = 200;

}  // namespace

void Repeats::add(const std::string& base, std::span<const LookupsSummed::Sum> files) {
  if (base != waiting_base_) {
    add_waiting();
    waiting_base_ = base;
  }
  waiting_.insert(waiting_.end(), files.begin(), files.end());
  for (const LookupsSummed::Sum& file : files) hits_ += file.times;
  if (hits_ >= kOften || waiting_.size() >= kOften) add_waiting();
}

void Repeats::add_waiting() {
  for (const LookupsSummed::Sum& file : std::exchange(waiting_, {}))
    watch(waiting_base_, file.step->path, {.hits = file.times, .hit_cpu = file.cpu});
}

void Repeats::add(std::string_view base, std::string_view path, const Blame::Sums& sums) {
  hits_ += sums.hits;
  if (hits_ >= kOften) add_waiting();
  watch(base, path, sums);
}

void Repeats::watch(std::string_view base, std::string_view path, const Blame::Sums& sums) {
  const uint64_t hash = hash_bytes(path) * 31 + (path.starts_with('/') ? 0 : hash_bytes(base));
  Watched* file = watched_.find(hash);
  if (file == nullptr) {
    if (watched_.size() >= kMostWatched)
      watched_.erase_if([](const Watched& each) { return !each.position; });
    file = &watched_.insert(hash, {});
  }
  (file->position ? often_[*file->position].sums : file->sums) += sums;
  if (file->position || file->sums.hits < kOften || often_.size() == kMostOften) return;
  file->position = often_.size();
  often_.push_back({blamed_path(base, path), file->sums});
}

}  // namespace ktrace::attribute
