#include "model/package_totals.h"

namespace ktrace::inline model {
namespace {

constexpr std::chrono::minutes kLongIdle(
    10);  // Many scrapes, so that a package's last values have been seen.

bool is_package(std::string_view name) { return name != kNoRow && name != kOtherPackages; }

}  // namespace

bool PackageTotals::make_room(Nanos now) {
  size_t packages = 0;
  auto idlest = entries_.end();
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    if (!is_package(entry->first)) continue;
    ++packages;
    if (idlest == entries_.end() || entry->second.last_added < idlest->second.last_added) idlest = entry;
  }
  if (packages < most_packages_) return true;
  if (idlest == entries_.end() || now - idlest->second.last_added < kLongIdle) return false;
  entries_.erase(idlest);
  return true;
}

void PackageTotals::add(const std::string& package, const Totals& more, Nanos now) {
  const bool own = entries_.contains(package) || !is_package(package) || make_room(now);
  Entry& entry = entries_[own ? package : std::string(kOtherPackages)];
  entry.totals += more;
  entry.last_added = now;
}

void PackageTotals::see(const Fact& fact, Nanos now) {
  if (const auto* package = std::get_if<Package>(&fact)) names_[package->id] = package->name;
  const auto* image = std::get_if<Image>(&fact);
  if (image == nullptr) return;
  Totals so_far;
  so_far.add(*image, {}, {});
  Totals more = so_far;
  if (const auto before = live_images_.extract(image->id)) {
    more.processes -= before.mapped().processes;
    more.execs -= before.mapped().execs;
    more.counters = more.counters.since(before.mapped().counters);
  }
  if (!image->end) live_images_[image->id] = so_far;
  const auto name = names_.find(image->package);
  add(name != names_.end() ? name->second : std::string(kNoRow), more, now);
}

void PackageTotals::begin_segment() {
  names_.clear();
  live_images_.clear();
}

}  // namespace ktrace::inline model
