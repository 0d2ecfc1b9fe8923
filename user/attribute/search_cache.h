// The directories to charge for a summed search. A build makes the same few searches in each compile, so they
// are worked out once.
#pragma once

#include <unordered_map>

#include "attribute/ledger.h"
#include "attribute/search_dirs.h"

namespace ktrace::attribute {

struct SearchPlaces {
  std::vector<Ledger::Place> misses;  // One for each. If the last step missed, it comes last.
  std::optional<Ledger::Place> hit;   // Only in a directory of headers.
};

class SearchCache {
 public:
  // A program, and the directory where its relative paths start.
  struct Searcher {
    Searcher(const SearchSettings& its_settings, std::string_view its_base);

    const SearchSettings& settings;
    std::string_view base;
    uint64_t fingerprint;
  };

  // The result lasts until the next call.
  const SearchPlaces& places(const Searcher& searcher, const std::shared_ptr<const LookupStep>& last_step);

 private:
  using Key = std::pair<uint64_t, const LookupStep*>;
  struct KeyHash {
    size_t operator()(const Key& key) const { return key.first + std::hash<const void*>()(key.second); }
  };
  struct Cached {
    std::shared_ptr<const LookupStep> step;  // Holding it keeps its address from being reused.
    SearchPlaces places;
  };
  using Generation = std::unordered_map<Key, Cached, KeyHash>;

  Generation recent_, older_;
  size_t recent_bytes_ = 0;
};

}  // namespace ktrace::attribute
