#include "attribute/search_paths.h"

#include <array>

#include "base/path.h"

namespace ktrace {
namespace {

constexpr size_t kMostEntries = 16384;

struct Option {
  std::string_view start, origin;
};

constexpr auto kOptions = std::to_array<Option>({
    {"-I", kFromInclude},
    {"-iquote", kFromInclude},
    {"--include-directory=", kFromInclude},
    {"-isystem", kFromSystemInclude},
    {"-idirafter", kFromSystemInclude},
    {"-L", kFromLibrary},
    {"--library-path=", kFromLibrary},
});

std::string_view without_end_slashes(std::string_view dir) {
  while (dir.size() > 1 && dir.back() == '/') dir.remove_suffix(1);
  return dir;
}

}  // namespace

std::string_view spelt_parent(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "" : without_end_slashes(path.substr(0, slash + 1));
}

void SearchPaths::add(std::string_view dir, std::string_view origin, std::string_view cwd) {
  // gcc also checks each system header by its absolute path.
  if (origin == kFromSystemInclude && !cwd.empty()) add(absolute_path(cwd, dir), origin, {});
  dir = without_end_slashes(dir);
  if (dir.empty() || origins_.size() >= kMostEntries) return;
  const auto known = origins_.find(dir);
  if (known == origins_.end()) {
    origins_.emplace(dir, origin);
  } else if (origin == kFromSystemInclude) {
    known->second = origin;  // A compiler ignores the -I of a directory that is also a system one.
  }
}

void SearchPaths::add_options(std::span<const std::string> arguments, std::string_view origins,
                              std::string_view cwd) {
  for (size_t index = 0; index < arguments.size(); ++index) {
    const std::string_view word = arguments[index];
    if (word.starts_with("-Wl,") || word.starts_with("-Wp,")) {
      const auto passed = split(word.substr(4), ',');
      add_options(std::vector<std::string>(passed.begin(), passed.end()), origins, cwd);
    }
    const auto* option =
        std::ranges::find_if(kOptions, [&](const Option& each) { return word.starts_with(each.start); });
    if (option == kOptions.end() || !has_word(origins, option->origin)) continue;
    if (word.size() > option->start.size()) {
      add(word.substr(option->start.size()), option->origin, cwd);
    } else if (++index < arguments.size()) {
      add(arguments[index], option->origin, cwd);
    }
  }
}

void SearchPaths::add_list(std::string_view list, std::string_view origin, std::string_view cwd) {
  for (const std::string_view dir : split(list, ':')) add(dir, origin, cwd);
}

SearchPaths::Entry SearchPaths::exactly(std::string_view dir) const {
  const auto found = origins_.find(dir);
  return {dir, found == origins_.end() ? "" : found->second};
}

SearchPaths::Entry SearchPaths::above(std::string_view path) const {
  for (path = without_end_slashes(path); !path.empty() && !empty(); path = spelt_parent(path)) {
    const Entry entry = exactly(path);
    if (!entry.origin.empty() || path == "/") return entry;
  }
  return {};
}

}  // namespace ktrace
