#include "analyze/near_matches.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <tuple>
#include <utility>

#include "base/path.h"
#include "base/text.h"

namespace ktrace::analyze {
namespace {

constexpr size_t kMaxSuggestions = 3;
constexpr size_t kComparedBytes = 128;  // At the end, where names differ. It bounds the work for each name.

std::string comparable(std::string_view text) {
  std::string plain(text.substr(text.size() - std::min(text.size(), kComparedBytes)));
  std::erase(plain, '*');
  for (char& c : plain) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return plain;
}

// The fewest insertions, deletions and replacements that turn `word` into some part of `name`. This is
// Levenshtein's distance, with nothing to pay for the rest of the name.
size_t edits_to_find(std::string_view word, std::string_view name) {
  std::vector<size_t> edits(word.size() + 1);  // For each prefix of the word.
  std::iota(edits.begin(), edits.end(), 0);
  size_t fewest = word.size();
  for (const char c : name) {
    size_t diagonal = 0;
    for (size_t at = 1; at <= word.size(); ++at) {
      const size_t replaced = diagonal + (word[at - 1] == c ? 0 : 1);
      diagonal = std::exchange(edits[at], std::min({replaced, edits[at] + 1, edits[at - 1] + 1}));
    }
    fewest = std::min(fewest, edits.back());
  }
  return fewest;
}

}  // namespace

std::vector<std::string> nearest_names(std::string_view pattern, const std::set<std::string>& names) {
  const std::string word = comparable(pattern);
  std::vector<std::tuple<size_t, size_t, std::string_view>> ranked;
  ranked.reserve(names.size());
  for (const std::string& name : names) {
    const size_t length_gap = std::max(name.size(), word.size()) - std::min(name.size(), word.size());
    ranked.emplace_back(edits_to_find(word, comparable(name)), length_gap, name);
  }
  std::ranges::sort(ranked);
  std::vector<std::string> nearest;
  for (const auto& [edits, length_gap, name] : ranked) {
    // A name that is much further off than the nearest would only distract from it.
    if (nearest.size() == kMaxSuggestions || edits > std::get<0>(ranked[0]) + 1) break;
    nearest.emplace_back(name);
  }
  return nearest;
}

Warnings unmatched_filters(const store::Recordings& recordings, const Query& query) {
  if (recordings.empty()) return {};
  bool recipe_found = query.recipe.empty(), package_found = query.package.empty();
  std::set<std::string> recipes, packages;
  for (const auto& recording : recordings) {
    Filter filter(query, *recording);
    for (const Job& job : recording->jobs()) {
      recipe_found = recipe_found || filter.recipe_passes(job);
      if (recipe_found) break;
      if (!job.is_named()) continue;
      recipes.insert(query.recipe.starts_with('/') ? absolute_path(job.dir, job.name) : job.name);
    }
    package_found = package_found || filter.package_passes(0);
    for (const auto& [id, package] : recording->packages()) {
      package_found = package_found || filter.package_passes(id);
      packages.insert(package.name);
    }
  }
  Warnings warnings;
  const auto warn = [&](Warning::Kind kind, const std::string& pattern, const std::set<std::string>& names) {
    Warning& warning = warnings.emplace_back(Warning{kind, {query.suggest}, {pattern}});
    if (query.suggest) std::ranges::move(nearest_names(pattern, names), std::back_inserter(warning.words));
  };
  if (!recipe_found) warn(Warning::Kind::recipe_unmatched, query.recipe, recipes);
  if (!package_found) warn(Warning::Kind::package_unmatched, query.package, packages);
  return warnings;
}

}  // namespace ktrace::analyze
