#include "analyze/diff/matching.h"

#include <re2/re2.h>

#include <bitset>
#include <numeric>
#include <set>
#include <utility>

#include "analyze/views.h"
#include "base/path.h"

namespace ktrace::analyze {
namespace {

enum Root : uint8_t { kWorking, kRecipes, kObjects, kSources };
using RootSet = std::bitset<std::tuple_size_v<Roots>>;
constexpr auto kTries = std::to_array<RootSet>({0b0000, 0b0001, 0b0010, 0b0100, 0b1100, 0b1111});

// The first group stays, and the rest of the match is random.
constexpr auto kTemporaryNames = std::to_array<const char*>({
    R"((cmTC_)[0-9a-f]{5})",
    R"((TryCompile-)\w{6})",
    R"((-)[0-9a-f]{16}\b)",
    R"((/proc/)\d+)",
    R"((\bconf(?:test|defs|stat)?[.-]?)\d{3,})",
    R"((/(?:conf|rustc|rmeta|st))[a-zA-Z0-9]{6}(?:/|$))",
    R"((\btmp)\w{8}(?:/|$))",
    R"((\bte?mp\.)[a-zA-Z0-9]{6,})",
    R"((\bte?mp[._-]?)\d{3,})",
    R"(([._-])(?:[a-zA-Z0-9]{6,}|\d+)[._-](?:tmp|temp)\b)",
    R"((/tmp/[^/]*?)[a-zA-Z0-9]{6}\b)",
});

std::string without_temporary_names(std::string text) {
  static const auto patterns = [] {
    std::vector<std::unique_ptr<RE2>> all;
    all.reserve(kTemporaryNames.size());
    for (const char* pattern : kTemporaryNames) all.push_back(std::make_unique<RE2>(pattern, RE2::Latin1));
    return all;
  }();
  for (const auto& pattern : patterns) RE2::GlobalReplace(&text, *pattern, R"(\1*)");
  return text;
}

std::string text_at(const Table& table, const Row& row, std::string_view key) {
  const auto column = std::ranges::find(table.columns, key, &Column::key);
  const auto* text =
      column == table.columns.end()
          ? nullptr
          : std::get_if<std::string>(&row[static_cast<size_t>(column - table.columns.begin())]);
  return text != nullptr ? *text : "";
}

void widen(std::string& root, const std::string& dir) {
  if (!dir.starts_with('/')) return;
  if (root.empty()) root = dir;
  while (root != "/" && path_below(root, dir) == dir) root = std::string(dir_name(root));
}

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
  explicit Matcher(const std::array<Side, 2>& sides) : sides_(sides) {
    for (const size_t side : {0U, 1U}) {
      left_.at(side).resize(sides.at(side).rows.size());
      std::iota(left_.at(side).begin(), left_.at(side).end(), 0);
    }
    for (const auto& [package, roots] : sides[0].roots) {
      if (sides[1].roots.contains(package))
        roots_[package] = differing_parts({roots, sides[1].roots.at(package)});
    }
    for (const auto& [package, both] : roots_) {
      for (size_t root = 0; root < of_use_.size(); ++root)
        of_use_[root] = of_use_[root] || !both[0].at(root).empty();
    }
  }

  void match(RootSet roots, bool masked, bool last = false) {
    if (!last && (left_[0].empty() || left_[1].empty())) return;
    roots &= of_use_;
    if (!last && !tried_.emplace(roots.to_ulong(), masked).second) return;
    std::map<std::string, Match> buckets;
    for (const size_t side : {0U, 1U}) {
      for (const size_t row : std::exchange(left_.at(side), {}))
        buckets[key_of(side, row, roots, masked)].at(side).push_back(row);
    }
    for (auto& [key, match] : buckets) {
      if (last || (!match[0].empty() && !match[1].empty())) {
        matches_.push_back(std::move(match));
        continue;
      }
      for (const size_t side : {0U, 1U})
        std::ranges::copy(match.at(side), std::back_inserter(left_.at(side)));
    }
  }

  std::vector<Match> take() { return std::move(matches_); }

 private:
  [[nodiscard]] std::string key_of(size_t side, size_t row, RootSet chosen, bool masked) const {
    const RowName& name = sides_.at(side).rows[row];
    const auto both = roots_.find(name.package);
    std::string key = name.package;
    for (std::string label : name.labels) {
      for (const Root root : {kObjects, kSources, kRecipes, kWorking}) {
        if (chosen[root] && both != roots_.end())
          replace_root(label, both->second.at(side).at(root), static_cast<char>('0' + root));
      }
      key.append(1, '\0').append(masked ? without_temporary_names(label) : label);
    }
    return key;
  }

  const std::array<Side, 2>& sides_;
  std::map<std::string, std::array<Roots, 2>> roots_;
  RootSet of_use_;
  std::set<std::pair<uint64_t, bool>> tried_;
  Match left_;
  std::vector<Match> matches_;
};

}  // namespace

std::map<std::string, Roots> roots_of(const store::Recordings& recordings) {
  std::map<std::string, Roots> roots;
  for (const char* view : {"recipe", "compile"}) {
    const Table table = report(recordings, {view});
    for (size_t index = 0; index < table.size; ++index) {
      const Row row = table.row(index);
      const auto text = [&](std::string_view key) { return text_at(table, row, key); };
      const auto folder = [&](std::string_view key) {
        return text(key).empty() ? "" : std::string(dir_name(absolute_path(text("dir"), text(key))));
      };
      for (const std::string& package : {text("package"), std::string()}) {
        Roots& own = roots[package];
        own[kWorking] = recordings.back()->run().cwd;
        if (!text("named_by").empty() && text("named_by") != "program") widen(own[kRecipes], text("dir"));
        if (text("kind") != "compile" || text("dir").empty()) continue;
        widen(own[kObjects], folder("output"));
        widen(own[kSources], folder("name"));
      }
    }
  }
  return roots;
}

RowName name_of(const Table& table, const Row& row) {
  RowName name{text_at(table, row, "package"), {}};
  const std::string dir = text_at(table, row, "dir");
  for (const std::string_view key : kIdentityKeys) {
    const std::string label = text_at(table, row, key);
    const bool is_path = key == "output" || key == "recipe" || (key == "name" && table.view != "process");
    if (key != "package")
      name.labels.push_back(is_path && !dir.empty() && !label.empty() ? absolute_path(dir, label) : label);
  }
  return name;
}

std::vector<Match> match_rows(const std::array<Side, 2>& sides) {
  Matcher matcher(sides);
  for (const bool masked : {false, true}) {
    for (const RootSet roots : kTries) matcher.match(roots, masked);
  }
  matcher.match({}, false, true);
  return matcher.take();
}

}  // namespace ktrace::analyze
