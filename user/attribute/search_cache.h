// Turns summed searches into sums by directory. A build makes the same few searches in each compile, so the
// directories of each are worked out once.
#pragma once

#include <unordered_map>

#include "attribute/ledger.h"
#include "attribute/search_dirs.h"

namespace ktrace::attribute {

class SearchCache {
 public:
  using OnPlace = std::function<void(const Ledger::Place&, const Blame::Sums&)>;

  // Calls `on_place` once for each directory that missed, or in which a header was found. Relative paths start
  // from `base`.
  void sum_by_directory(const SearchSettings& settings, std::string_view base,
                        std::span<const LookupsSummed::Sum> searches, const OnPlace& on_place);

 private:
  struct Directory {
    Ledger::Place place;
    std::optional<Blame::Sums> sums{};  // Only within one call of sum_by_directory.
  };
  struct Route {
    std::shared_ptr<const LookupStep> last_step;  // Holding it keeps its address from being reused.
    std::vector<Directory*> misses;               // One for each. If the last step missed, it comes last.
    Directory* hit = nullptr;
  };
  using Routes = std::unordered_map<const LookupStep*, Route>;
  // All that is known of the programs that have the same settings and base.
  struct Searcher {
    std::unordered_map<std::string, Directory> directories;  // By the origin, a NUL and the name as it was spelt.
    Routes searches, slow_steps;
    size_t bytes = 0;
  };
  struct Request {
    Searcher& searcher;
    const SearchSettings& settings;
    std::string_view base;
  };

  Searcher& searcher_with(uint64_t fingerprint);
  const Route& route_of(const Request& request, const LookupsSummed::Sum& search);
  Directory& directory_of(const Request& request, SearchPaths::Entry entry);
  void add(Directory& directory, const Blame::Sums& sums);
  void count_bytes(Searcher& searcher, size_t bytes);

  // When `recent_` is full it becomes `older_`, whose searchers move back as they are used.
  std::unordered_map<uint64_t, Searcher> recent_, older_;
  size_t recent_bytes_ = 0;
  std::vector<Directory*> added_;
  SearchFollower follower_;
  std::string key_;
};

}  // namespace ktrace::attribute
