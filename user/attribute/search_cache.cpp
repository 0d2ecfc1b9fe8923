#include "attribute/search_cache.h"

#include "attribute/blamed_path.h"

namespace ktrace::attribute {
namespace {

constexpr size_t kGenerationBytes = 16 << 20;
constexpr size_t kSearcherBytes = 512;
// Any step can be slow, so only so many are read to tell its directory.
constexpr size_t kStepsOfASlowOne = 4;

}  // namespace

size_t SearchCache::Searcher::bytes() const {
  return kSearcherBytes + directories.bytes() + spellings.bytes() + searches.bytes() + slow_steps.bytes() +
         (directory_of_spelling.capacity() + misses.capacity()) * sizeof(uint32_t);
}

std::span<const Ledger::Charge> SearchCache::sum_by_directory(const SearchSettings& settings,
                                                              std::string_view base,
                                                              std::span<const LookupsSummed::Sum> searches) {
  if (searches.empty()) return {};
  Searcher& searcher = searcher_with(settings.fingerprint() * 31 + hash_bytes(base));
  const Request request{searcher, settings, base};
  const size_t bytes_before = searcher.bytes();
  for (const LookupsSummed::Sum& search : searches) searcher.searches.prefetch(search.step->fingerprint);
  // All directories are added first, since adding one moves the texts that charges point to.
  for (const LookupsSummed::Sum& search : searches) route_of(request, search);
  recent_bytes_ += searcher.bytes() - bytes_before;
  charges_.clear();
  charge_of_.assign(searcher.directories.size(), 0);
  for (const LookupsSummed::Sum& search : searches) {
    const Route& route = route_of(request, search);
    if (route.hit) sums_of(searcher, *route.hit).hits += search.times;
    if (route.misses == 0) continue;
    const auto misses = std::span(searcher.misses)
                            .subspan(route.first_miss, route.misses)
                            .last(search.times == 0 ? 1 : route.misses);
    const Nanos share = search.cpu / std::ssize(misses);
    Nanos remainder = search.cpu % std::ssize(misses);
    for (const uint32_t directory : misses)
      sums_of(searcher, directory) +=
          {.misses = search.times, .miss_cpu = share + std::exchange(remainder, {})};
  }
  return charges_;
}

Blame::Sums& SearchCache::sums_of(const Searcher& searcher, uint32_t directory) {
  if (charge_of_[directory] == 0) {
    charges_.push_back({searcher.directories[directory], {}});
    charge_of_[directory] = static_cast<uint32_t>(charges_.size());
  }
  return charges_[charge_of_[directory] - 1].sums;
}

SearchCache::Searcher& SearchCache::searcher_with(uint64_t fingerprint) {
  if (recent_bytes_ > kGenerationBytes) {
    older_ = std::exchange(recent_, {});
    recent_bytes_ = 0;
  }
  if (const auto found = recent_.find(fingerprint); found != recent_.end()) return found->second;
  auto old = older_.extract(fingerprint);
  // One program that makes ever new searches must not keep them all.
  const bool kept = old && old.mapped().bytes() < kGenerationBytes / 2;
  Searcher& searcher = kept ? recent_.insert(std::move(old)).position->second : recent_[fingerprint];
  recent_bytes_ += searcher.bytes();
  return searcher;
}

const SearchCache::Route& SearchCache::route_of(const Request& request, const LookupsSummed::Sum& search) {
  const LookupStep& last = *search.step;
  const bool slow_step = search.times == 0;
  FlatTable<Route>& routes = slow_step ? request.searcher.slow_steps : request.searcher.searches;
  if (const Route* known = routes.find(last.fingerprint)) return *known;

  std::vector<const LookupStep*> steps;
  for (const LookupStep* step = &last; step != nullptr && !(slow_step && steps.size() == kStepsOfASlowOne);
       step = step->previous.get())
    steps.push_back(step);
  std::vector<uint32_t>& misses = request.searcher.misses;
  Route route{static_cast<uint32_t>(misses.size()), 0, std::nullopt};
  std::optional<size_t> last_miss;
  const SearchFollower::OnDirectory on_directory = [&](const LookedUp& lookup, SearchPaths::Entry entry) {
    if (lookup.outcome == Outcome::miss) {
      if (lookup.family == last.family && lookup.path == last.path) last_miss = misses.size();
      misses.push_back(directory_of(request, entry));
    } else if (entry.origin == kFromInclude || entry.origin == kFromSystemInclude) {
      route.hit = directory_of(request, entry);
    }
  };
  for (auto step = steps.rbegin(); step != steps.rend(); ++step)
    follower_.add(request.settings, {(*step)->path, std::nullopt, (*step)->family, (*step)->outcome},
                  on_directory);
  follower_.end_program(request.settings, on_directory);
  if (last_miss) std::swap(misses[*last_miss], misses.back());
  route.misses = static_cast<uint32_t>(misses.size()) - route.first_miss;
  return routes.insert(last.fingerprint, route);
}

uint32_t SearchCache::directory_of(const Request& request, SearchPaths::Entry entry) {
  Searcher& searcher = request.searcher;
  const uint32_t spelling = searcher.spellings.number_of({Blame::Kind::dir, entry.dir, entry.origin});
  if (spelling == searcher.directory_of_spelling.size()) {
    searcher.directory_of_spelling.push_back(searcher.directories.number_of(
        {Blame::Kind::dir, blamed_path(request.base, entry.dir), entry.origin}));
  }
  return searcher.directory_of_spelling[spelling];
}

}  // namespace ktrace::attribute
