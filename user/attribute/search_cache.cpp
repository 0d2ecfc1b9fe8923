#include "attribute/search_cache.h"

#include "attribute/blamed_path.h"

namespace ktrace::attribute {
namespace {

constexpr size_t kGenerationBytes = 16 << 20;
constexpr size_t kSearcherBytes = 512, kDirectoryBytes = 192, kRouteBytes = 256;  // Beside their text and steps.
constexpr size_t kStepBytes = 48;  // Its pointer, and a share of the step, which other routes hold too.
// Any step can be slow, so only so many are read to tell its directory.
constexpr size_t kStepsOfASlowOne = 4;

}  // namespace

void SearchCache::sum_by_directory(const SearchSettings& settings, std::string_view base,
                                   std::span<const LookupsSummed::Sum> searches, const OnPlace& on_place) {
  if (searches.empty()) return;
  const Request request{searcher_with(settings.fingerprint() * 31 + TextHash()(base)), settings, base};
  for (const LookupsSummed::Sum& search : searches) {
    const Route& route = route_of(request, search);
    if (route.hit != nullptr) add(*route.hit, {.hits = search.times});
    if (route.misses.empty()) continue;
    const auto misses = std::span(route.misses).last(search.times == 0 ? 1 : route.misses.size());
    const Nanos share = search.cpu / std::ssize(misses);
    Nanos remainder = search.cpu % std::ssize(misses);
    for (Directory* directory : misses)
      add(*directory, {.misses = search.times, .miss_cpu = share + std::exchange(remainder, {})});
  }
  for (Directory* directory : added_) on_place(directory->place, *std::exchange(directory->sums, std::nullopt));
  added_.clear();
}

void SearchCache::add(Directory& directory, const Blame::Sums& sums) {
  if (directory.sums) {
    *directory.sums += sums;
  } else {
    directory.sums = sums;
    added_.push_back(&directory);
  }
}

SearchCache::Searcher& SearchCache::searcher_with(uint64_t fingerprint) {
  if (recent_bytes_ > kGenerationBytes) {
    older_ = std::exchange(recent_, {});
    recent_bytes_ = 0;
  }
  if (const auto found = recent_.find(fingerprint); found != recent_.end()) return found->second;
  auto old = older_.extract(fingerprint);
  // One program that makes ever new searches must not keep them all.
  const bool kept = old && old.mapped().bytes < kGenerationBytes / 2;
  Searcher& searcher = kept ? recent_.insert(std::move(old)).position->second : recent_[fingerprint];
  recent_bytes_ += kSearcherBytes + searcher.bytes;
  return searcher;
}

void SearchCache::count_bytes(Searcher& searcher, size_t bytes) {
  searcher.bytes += bytes;
  recent_bytes_ += bytes;
}

const SearchCache::Route& SearchCache::route_of(const Request& request, const LookupsSummed::Sum& search) {
  const LookupStep& last = *search.step;
  const bool slow_step = search.times == 0;
  const auto [known, added] = (slow_step ? request.searcher.slow_steps : request.searcher.searches).try_emplace(&last);
  Route& route = known->second;
  if (!added) return route;

  std::vector<const LookupStep*> steps;
  for (const LookupStep* step = &last; step != nullptr && !(slow_step && steps.size() == kStepsOfASlowOne);
       step = step->previous.get())
    steps.push_back(step);
  route.last_step = search.step;
  route.misses.reserve(steps.size());
  std::optional<size_t> last_miss;
  const SearchFollower::OnDirectory on_directory = [&](const LookedUp& lookup, SearchPaths::Entry entry) {
    if (lookup.outcome == Outcome::miss) {
      if (lookup.family == last.family && lookup.path == last.path) last_miss = route.misses.size();
      route.misses.push_back(&directory_of(request, entry));
    } else if (entry.origin == kFromInclude || entry.origin == kFromSystemInclude) {
      route.hit = &directory_of(request, entry);
    }
  };
  for (auto step = steps.rbegin(); step != steps.rend(); ++step)
    follower_.add(request.settings, {(*step)->path, std::nullopt, (*step)->family, (*step)->outcome}, on_directory);
  follower_.end_program(request.settings, on_directory);
  if (last_miss) std::swap(route.misses[*last_miss], route.misses.back());
  count_bytes(request.searcher, kRouteBytes + last.path.size() + steps.size() * kStepBytes);
  return route;
}

SearchCache::Directory& SearchCache::directory_of(const Request& request, SearchPaths::Entry entry) {
  auto& directories = request.searcher.directories;
  key_.assign(entry.origin).append(1, '\0').append(entry.dir);
  if (const auto known = directories.find(key_); known != directories.end()) return known->second;
  Ledger::Place place(Blame::Kind::dir, blamed_path(request.base, entry.dir), entry.origin);
  count_bytes(request.searcher, kDirectoryBytes + key_.size() + place.key.size());
  return directories.emplace(key_, Directory{std::move(place)}).first->second;
}

}  // namespace ktrace::attribute
