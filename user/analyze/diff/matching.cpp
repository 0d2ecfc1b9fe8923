#include "analyze/diff/matching.h"

#include <algorithm>
#include <bitset>
#include <numeric>
#include <optional>
#include <set>
#include <utility>

#include "analyze/diff/temporary_names.h"
#include "base/path.h"

namespace ktrace::analyze {
namespace {

// The roots that each try ignores, by Root.
using RootSet = std::bitset<std::tuple_size_v<Roots>>;
constexpr auto kTries = std::to_array<RootSet>({0b0000, 0b0001, 0b0010, 0b0100, 0b1100, 0b1111});

// /a/build and /b/build become /a and /b, which also hold the sources.
std::array<Roots, 2> differing_parts(std::array<Roots, 2> both) {
  for (size_t root = 0; root < both[0].size(); ++root) {
    std::string &one = both[0].at(root), &other = both[1].at(root);
    const bool of_use = one != other && one.size() > 1 && other.size() > 1;
    while (of_use && base_name(one) == base_name(other) && dir_name(one).size() > 1 &&
           dir_name(other).size() > 1) {
      one = std::string(dir_name(one));
      other = std::string(dir_name(other));
    }
    if (!of_use) one = other = "";
  }
  return both;
}

// Also inside a path: CMake names the object of a distant source after all of that source's.
void replace_root(std::string& text, const std::string& root, char mark) {
  for (size_t at = 0; !root.empty() && (at = text.find(root, at)) != std::string::npos; ++at) {
    const size_t end = at + root.size();
    if (end == text.size() || text[end] == '/') text.replace(at, root.size(), {'\1', mark});
  }
}

class Matcher {
 public:
  Matcher(const MatchSide& before, const MatchSide& after) : sides_{&before, &after} {
    for (const size_t side : {0U, 1U}) {
      unmatched_.at(side).resize(sides_.at(side)->keys.size());
      std::iota(unmatched_.at(side).begin(), unmatched_.at(side).end(), 0);
    }
  }

  void try_match(RootSet ignored, bool masked) {
    if (unmatched_[0].empty() || unmatched_[1].empty()) return;
    if (ignored.any()) ignored &= differing_roots();
    if (tried_.emplace(ignored.to_ulong(), masked).second) match_equal_keys(ignored, masked, false);
  }

  // What is left becomes matches with one side.
  Matches finish() {
    match_equal_keys({}, false, true);
    return std::move(matches_);
  }

 private:
  struct KeyedRow {
    std::string_view key;
    size_t side, row;
  };

  // Finds the roots when they are first needed.
  RootSet differing_roots() {
    if (differing_) return *differing_;
    differing_.emplace();
    const RootsByPackage before = sides_[0]->find_roots(), after = sides_[1]->find_roots();
    for (const auto& [package, roots] : before) {
      if (!after.contains(package)) continue;
      const auto& both = roots_[package] = differing_parts({roots, after.at(package)});
      for (size_t root = 0; root < both[0].size(); ++root) {
        if (!both[0].at(root).empty()) differing_->set(root);
      }
    }
    return *differing_;
  }

  void match_equal_keys(RootSet ignored, bool masked, bool keep_one_sided) {
    StringList loose_keys;
    std::vector<KeyedRow> keyed;
    keyed.reserve(unmatched_[0].size() + unmatched_[1].size());
    for (const size_t side : {0U, 1U}) {
      for (const size_t row : std::exchange(unmatched_.at(side), {})) {
        std::string_view key = sides_.at(side)->keys[row];
        if (ignored.any() || masked) {
          loose_keys.push_back(loosened(key, side, ignored, masked));
          key = loose_keys[loose_keys.size() - 1];
        }
        keyed.push_back({key, side, row});
      }
    }
    std::ranges::stable_sort(keyed, {}, &KeyedRow::key);
    std::array<std::vector<size_t>, 2> equal;
    for (size_t at = 0; at < keyed.size(); ++at) {
      equal.at(keyed[at].side).push_back(keyed[at].row);
      if (at + 1 < keyed.size() && keyed[at + 1].key == keyed[at].key) continue;
      const bool matched = keep_one_sided || (!equal[0].empty() && !equal[1].empty());
      if (matched) matches_.add({equal[0], equal[1]});
      for (const size_t side : {0U, 1U}) {
        if (!matched) std::ranges::copy(equal.at(side), std::back_inserter(unmatched_.at(side)));
        equal.at(side).clear();
      }
    }
  }

  // The key without the ignored roots, and perhaps without temporary names. It lasts until the next call.
  const std::string& loosened(std::string_view key, size_t side, RootSet ignored, bool masked) {
    size_t end = key.find('\0');
    const auto both = roots_.find(loose_key_.assign(key.substr(0, end)));
    while (end != std::string_view::npos) {
      const size_t start = end + 1;
      end = key.find('\0', start);
      part_ = key.substr(start, end - start);
      for (const Root root : {kObjects, kSources, kRecipes, kWorking}) {
        if (ignored[root] && both != roots_.end())
          replace_root(part_, both->second.at(side).at(root), static_cast<char>('0' + root));
      }
      if (masked) mask_temporary_names(part_);
      loose_key_.append(1, '\0').append(part_);
    }
    return loose_key_;
  }

  std::array<const MatchSide*, 2> sides_;
  std::map<std::string, std::array<Roots, 2>> roots_;
  std::optional<RootSet> differing_;
  std::set<std::pair<uint64_t, bool>> tried_;
  std::array<std::vector<size_t>, 2> unmatched_;
  Matches matches_;
  std::string loose_key_, part_;  // Buffers of `loosened`.
};

}  // namespace

std::string match_key(const RowName& row) {
  std::string key = row.package;
  const auto add = [&](const std::string& part, bool is_path) {
    key += '\0';
    if (is_path && !row.dir.empty() && !part.empty()) {
      key += absolute_path(row.dir, part);
    } else {
      key += part;
    }
  };
  add(row.name, !row.names_program);
  add(row.kind, false);
  add(row.output, true);
  add(row.recipe, true);
  add(row.dir, false);
  add(row.origin, false);
  return key;
}

void Matches::add(const Match& match) {
  for (const std::span<const size_t> half : match) {
    rows_.insert(rows_.end(), half.begin(), half.end());
    starts_.push_back(rows_.size());
  }
}

Match Matches::operator[](size_t index) const {
  const auto half = [&](size_t at) {
    return std::span(rows_).subspan(starts_[at], starts_[at + 1] - starts_[at]);
  };
  return {half(2 * index), half(2 * index + 1)};
}

Matches match_rows(const MatchSide& before, const MatchSide& after) {
  Matcher matcher(before, after);
  for (const bool masked : {false, true}) {
    for (const RootSet ignored : kTries) matcher.try_match(ignored, masked);
  }
  return matcher.finish();
}

}  // namespace ktrace::analyze
