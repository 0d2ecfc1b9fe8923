#include "analyze/diff/matching.h"

#include <algorithm>
#include <bitset>
#include <numeric>
#include <optional>
#include <set>
#include <utility>

#include "analyze/diff/both_sides.h"
#include "analyze/diff/temporary_names.h"
#include "analyze/string_list.h"
#include "base/path.h"

namespace ktrace::analyze {
namespace {

// The roots that each try ignores, by Root.
using RootSet = std::bitset<std::tuple_size_v<Roots>>;
constexpr auto kTries = std::to_array<RootSet>({0b0000, 0b0001, 0b0010, 0b0100, 0b1100, 0b1111});

// What each try masks.
enum class Masking : uint8_t { none, random_parts };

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
  explicit Matcher(const std::array<MatchSide, 2>& sides) : sides_(sides) {
    for (const size_t side : {0U, 1U}) {
      unmatched_.at(side).resize(sides_.at(side).rows);
      std::iota(unmatched_.at(side).begin(), unmatched_.at(side).end(), 0);
    }
  }

  void try_match(RootSet ignored, Masking masked) {
    if (unmatched_[0].empty() || unmatched_[1].empty()) return;
    if (ignored.any()) ignored &= differing_roots(ignored[kObjects] || ignored[kSources]);
    if (tried_.emplace(ignored.to_ulong(), masked).second) match_equal_keys(ignored, masked, false);
  }

  // What is left becomes matches with one side.
  Matches finish() {
    match_equal_keys({}, Masking::none, true);
    return std::move(matches_);
  }

 private:
  struct KeyedRow {
    std::string_view key;
    size_t row;
  };
  struct KeyedSide {
    StringList keys;
    std::vector<KeyedRow> rows;  // In order of their keys.
  };

  // Finds the roots when they are first needed.
  RootSet differing_roots(bool of_compiles) {
    if (differing_ && (has_compile_roots_ || !of_compiles)) return *differing_;
    has_compile_roots_ = of_compiles;
    differing_.emplace();
    const auto [before, after] =
        on_both_sides([&](size_t side) { return sides_.at(side).find_roots(of_compiles); });
    for (const auto& [package, roots] : before) {
      if (!after.contains(package)) continue;
      const auto& both = roots_[package] = differing_parts({roots, after.at(package)});
      for (size_t root = 0; root < both[0].size(); ++root) {
        if (!both[0].at(root).empty()) differing_->set(root);
      }
    }
    return *differing_;
  }

  void match_equal_keys(RootSet ignored, Masking masked, bool keep_one_sided) {
    const auto keyed = on_both_sides([&](size_t side) { return keyed_side(side, ignored, masked); });
    std::array<std::span<const KeyedRow>, 2> rest = {keyed[0].rows, keyed[1].rows};
    std::array<std::vector<size_t>, 2> equal;
    unmatched_ = {};
    while (!rest[0].empty() || !rest[1].empty()) {
      const bool old_is_next = rest[1].empty() || (!rest[0].empty() && rest[0][0].key < rest[1][0].key);
      const std::string_view key = rest.at(old_is_next ? 0 : 1)[0].key;
      for (const size_t side : {0U, 1U}) {
        equal.at(side).clear();
        for (auto& rows = rest.at(side); !rows.empty() && rows[0].key == key; rows = rows.subspan(1))
          equal.at(side).push_back(rows[0].row);
      }
      if (keep_one_sided || (!equal[0].empty() && !equal[1].empty())) {
        matches_.add({equal[0], equal[1]});
        continue;
      }
      for (const size_t side : {0U, 1U})
        std::ranges::copy(equal.at(side), std::back_inserter(unmatched_.at(side)));
    }
  }

  // The keys are made afresh for each try, since they take as much memory as the rows' sums.
  [[nodiscard]] KeyedSide keyed_side(size_t side, RootSet ignored, Masking masked) const {
    KeyedSide keyed;
    keyed.rows.reserve(unmatched_.at(side).size());
    std::string key;
    for (const size_t row : unmatched_.at(side)) {
      make_key(key, sides_.at(side).name_of(row), side, ignored, masked);
      keyed.keys.push_back(key);
      keyed.rows.push_back({keyed.keys[keyed.rows.size()], row});
    }
    std::ranges::stable_sort(keyed.rows, {}, &KeyedRow::key);
    return keyed;
  }

  // The parts of the name, separated by NULs, with each path absolute and without the ignored roots.
  void make_key(std::string& key, RowName name, size_t side, RootSet ignored, Masking masked) const {
    const auto make_absolute = [&](std::string& path) {
      if (!name.dir.empty() && !path.empty()) path = absolute_path(name.dir, path);
    };
    if (!name.names_program) make_absolute(name.name);
    make_absolute(name.output);
    make_absolute(name.recipe);
    const auto both = roots_.find(name.package);
    key = name.package;
    for (std::string* part : {&name.name, &name.kind, &name.output, &name.recipe, &name.dir, &name.origin}) {
      mask_step_numbers(*part);
      for (const Root root : {kObjects, kSources, kRecipes, kWorking}) {
        if (ignored[root] && both != roots_.end())
          replace_root(*part, both->second.at(side).at(root), static_cast<char>('0' + root));
      }
      if (masked == Masking::random_parts) mask_temporary_names(*part);
      key.append(1, '\0').append(*part);
    }
  }

  const std::array<MatchSide, 2>& sides_;
  std::map<std::string, std::array<Roots, 2>> roots_;
  std::optional<RootSet> differing_;
  bool has_compile_roots_ = false;
  std::set<std::pair<uint64_t, Masking>> tried_;
  std::array<std::vector<size_t>, 2> unmatched_;
  Matches matches_;
};

}  // namespace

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

Matches match_rows(const std::array<MatchSide, 2>& sides) {
  Matcher matcher(sides);
  for (const Masking masked : {Masking::none, Masking::random_parts}) {
    for (const RootSet ignored : kTries) matcher.try_match(ignored, masked);
  }
  return matcher.finish();
}

}  // namespace ktrace::analyze
