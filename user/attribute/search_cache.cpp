#include "attribute/search_cache.h"

#include "attribute/blamed_path.h"

namespace ktrace::attribute {
namespace {

constexpr size_t kGenerationBytes = 12 << 20;

SearchPlaces work_out(const SearchCache::Searcher& searcher, const LookupStep& last) {
  std::vector<const LookupStep*> steps;
  for (const LookupStep* step = &last; step != nullptr; step = step->previous.get()) steps.push_back(step);

  SearchPlaces places;
  std::optional<size_t> last_miss;
  const SearchFollower::OnDirectory on_directory = [&](const LookedUp& lookup, SearchPaths::Entry entry) {
    Ledger::Place place(Blame::Kind::dir, blamed_path(searcher.base, entry.dir), entry.origin);
    if (lookup.outcome == Outcome::miss) {
      if (lookup.path == last.path && lookup.family == last.family) last_miss = places.misses.size();
      places.misses.push_back(std::move(place));
    } else if (entry.origin == kFromInclude || entry.origin == kFromSystemInclude) {
      places.hit = std::move(place);
    }
  };
  SearchFollower follower;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step)
    follower.add(searcher.settings, {(*step)->path, std::nullopt, (*step)->family, (*step)->outcome}, on_directory);
  follower.end_search(searcher.settings, on_directory);
  if (last_miss) std::swap(places.misses[*last_miss], places.misses.back());
  return places;
}

// With the steps, which the cache may be the last to hold.
size_t bytes_of(const SearchPlaces& places) {
  constexpr size_t kEntryBytes = 384, kStepBytes = 192;
  size_t bytes = kEntryBytes;
  for (const Ledger::Place& place : places.misses) bytes += kStepBytes + 2 * place.key.size();
  return bytes;
}

}  // namespace

SearchCache::Searcher::Searcher(const SearchSettings& its_settings, std::string_view its_base)
    : settings(its_settings), base(its_base), fingerprint(settings.fingerprint() * 31 + TextHash()(base)) {}

const SearchPlaces& SearchCache::places(const Searcher& searcher, const std::shared_ptr<const LookupStep>& last_step) {
  const Key key(searcher.fingerprint, last_step.get());
  if (const auto found = recent_.find(key); found != recent_.end()) return found->second.places;
  auto old = older_.extract(key);
  Cached cached = old ? std::move(old.mapped()) : Cached{last_step, work_out(searcher, *last_step)};
  if (recent_bytes_ > kGenerationBytes) {
    older_ = std::exchange(recent_, {});
    recent_bytes_ = 0;
  }
  recent_bytes_ += bytes_of(cached.places);
  return recent_.emplace(key, std::move(cached)).first->second.places;
}

}  // namespace ktrace::attribute
