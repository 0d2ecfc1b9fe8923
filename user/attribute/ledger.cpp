#include "attribute/ledger.h"

#include <algorithm>

#include "base/path.h"
#include "base/text.h"

namespace ktrace::attribute {
namespace {

constexpr size_t kMostBytes = 8 << 20;
constexpr size_t kMostBytesOfASet = 1 << 20;
constexpr size_t kSetBytes = 320;   // Beside its places.
constexpr size_t kLargeSet = 1000;  // Places.
constexpr size_t kMostProgramDirs = 10'000;

}  // namespace

Ledger::Sets::iterator Ledger::set_of(const Image& image) {
  const auto owner = std::tie(image.job, image.package, image.tool);
  if (!sets_.empty() && sets_.back().owner == owner) return std::prev(sets_.end());
  auto found = by_owner_.find(owner);
  if (found == by_owner_.end())
    found = by_owner_.emplace(owner, sets_.insert(sets_.end(), {++last_set_, owner})).first;
  sets_.splice(sets_.end(), sets_, found->second);
  return found->second;
}

void Ledger::charge(const Image& image, std::span<const Charge> charges) {
  if (charges.empty()) return;
  const auto set = set_of(image);
  if (set->sums.empty()) {
    set->places.reserve(charges.size());
    set->sums.reserve(charges.size());
  }
  for (const auto& [place, sums] : charges) {
    const uint32_t number = set->places.number_of(place);
    if (number == set->sums.size()) set->sums.emplace_back();
    set->sums[number] += sums;
  }
  set->charges += charges.size();
  const size_t bytes = kSetBytes + set->places.bytes() + set->sums.capacity() * sizeof(Blame::Sums);
  bytes_ += bytes - std::exchange(set->bytes, bytes);
  if (set->bytes > kMostBytesOfASet) close(set);
  while (bytes_ > kMostBytes) close(sets_.begin());
}

void Ledger::merge(const Image& image, Id job) {
  const auto found = by_owner_.find(std::tie(image.job, image.package, image.tool));
  if (found == by_owner_.end()) return;
  const OpenSet set = std::move(*found->second);
  bytes_ -= set.bytes;
  sets_.erase(found->second);
  by_owner_.erase(found);
  if (set.id == last_set_) --last_set_;
  std::vector<Charge> charges;
  charges.reserve(set.places.size());
  for (uint32_t number = 0; number < set.places.size(); ++number)
    charges.push_back({set.places[number], set.sums[number]});
  Image owner;
  owner.job = job;
  owner.package = image.package;
  owner.tool = image.tool;
  charge(owner, charges);
}

void Ledger::learn_path(std::string_view list, std::string_view cwd) {
  if (list == last_path_) return;
  // A farm's builds can each have a PATH of their own.
  if (program_dirs_.size() > kMostProgramDirs) {
    while (!sets_.empty()) close(sets_.begin());
    program_dirs_ = {};
  }
  last_path_ = list;
  for (const std::string_view dir : split(list, ':')) {
    if (!dir.starts_with('/')) last_path_.clear();  // It means another place in each directory.
    if (!dir.empty()) program_dirs_.add_list(absolute_path(cwd, dir), kFromPath);
  }
}

void Ledger::emit_fact(OpenSet& set, bool closed) {
  const auto& [job, package, tool] = set.owner;
  BlameSet fact{set.id, job, package, tool, {}, closed};
  std::vector<Charge> charges;
  charges.reserve(set.places.size());
  for (uint32_t number = 0; number < set.places.size(); ++number) {
    Place& place = charges.emplace_back(Charge{set.places[number], set.sums[number]}).place;
    if (place.kind == Blame::Kind::mount || !place.origin.starts_with(kPathIfListed)) continue;
    const std::string_view in_path =
        program_dirs_.exactly(place.kind == Blame::Kind::dir ? place.name : dir_name(place.name)).origin;
    place.origin = in_path.empty() ? place.origin.substr(kPathIfListed.size()) : in_path;
  }
  // In order, so that two sets of the same places can be stored as one.
  std::ranges::sort(charges, {}, [](const Charge& each) { return each.place.hash; });
  fact.places.reserve(charges.size());
  for (const auto& [place, sums] : charges)
    fact.places.push_back({place.kind, std::string(place.name), std::string(place.origin), sums});
  set.charges = 0;
  sink_(std::move(fact));
}

Ledger::Sets::iterator Ledger::close(Sets::iterator set) {
  if (set->charges > 0) emit_fact(*set, true);
  bytes_ -= set->bytes;
  by_owner_.erase(set->owner);
  return sets_.erase(set);
}

void Ledger::publish(const LiveJobs& live) {
  for (auto set = sets_.begin(); set != sets_.end();) {
    // A daemon that adds a little to a large set each second would otherwise have all of it rewritten each
    // time.
    const size_t places = set->places.size();
    const bool mostly_unchanged = places > kLargeSet && set->charges > 0 && set->charges < places / 4;
    const bool open = !mostly_unchanged && live.contains({std::get<0>(set->owner), std::get<1>(set->owner)});
    // A closed set is stored in less room, so it is passed on even if it has not changed.
    if (!open || set->charges > 0) emit_fact(*set, !open);
    set = open ? std::next(set) : close(set);
  }
}

void Ledger::begin_segment() {
  by_owner_.clear();
  sets_.clear();
  bytes_ = 0;
}

}  // namespace ktrace::attribute
