// Turns summed searches into sums by directory. A build makes the same few searches in each compile, so the
// directories of each are worked out once.
#pragma once

#include <unordered_map>

#include "attribute/ledger.h"
#include "attribute/search_dirs.h"

namespace ktrace::attribute {

class SearchCache {
 public:
  // One charge for each directory that missed, or in which a header was found. Relative paths start from
  // `base`. The result lasts until the next call.
  std::span<const Ledger::Charge> sum_by_directory(const SearchSettings& settings, std::string_view base,
                                                   std::span<const LookupsSummed::Sum> searches);

 private:
  struct Route {
    uint32_t first_miss = 0, misses = 0;  // In `Searcher::misses`. If the last step missed, it comes last.
    std::optional<uint32_t> hit;
  };
  // All that is known of the programs that have the same settings and base. A directory is known by its
  // number in `directories`.
  struct Searcher {
    PlaceTable directories, spellings;
    std::vector<uint32_t> directory_of_spelling;
    FlatTable<Route> searches, slow_steps;  // By the last step's fingerprint.
    std::vector<uint32_t> misses;

    [[nodiscard]] size_t bytes() const;
  };
  struct Request {
    Searcher& searcher;
    const SearchSettings& settings;
    std::string_view base;
  };

  Searcher& searcher_with(uint64_t fingerprint);
  const Route& route_of(const Request& request, const LookupsSummed::Sum& search);
  static uint32_t directory_of(const Request& request, SearchPaths::Entry entry);
  Blame::Sums& sums_of(const Searcher& searcher, uint32_t directory);

  // When `recent_` is full it becomes `older_`, whose searchers move back as they are used.
  std::unordered_map<uint64_t, Searcher> recent_, older_;
  size_t recent_bytes_ = 0;
  std::vector<Ledger::Charge> charges_;
  std::vector<uint32_t> charge_of_;  // For each directory, 1 + its position in `charges_`, or 0.
  SearchFollower follower_;
};

}  // namespace ktrace::attribute
