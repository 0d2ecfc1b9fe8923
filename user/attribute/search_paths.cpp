#include "attribute/search_paths.h"

#include "attribute/compilers/drivers.h"
#include "base/path.h"

namespace ktrace::attribute {
namespace {

constexpr size_t kMaxEntries = 16384;

// Empty unless the option adds a directory to a search.
std::string_view origin_of(Meaning meaning) {
  switch (meaning) {
    case Meaning::include_dir:
      return kFromInclude;
    case Meaning::system_include_dir:
      return kFromSystemInclude;
    case Meaning::library_dir:
      return kFromLibrary;
    default:
      return "";
  }
}

std::string_view without_end_slashes(std::string_view dir) {
  while (dir.size() > 1 && dir.back() == '/') dir.remove_suffix(1);
  return dir;
}

}  // namespace

std::string_view lexical_parent(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "" : without_end_slashes(path.substr(0, slash + 1));
}

void SearchPaths::add(std::string_view dir, std::string_view origin, std::string_view cwd) {
  // gcc also checks each system header by its absolute path.
  if (origin == kFromSystemInclude && !cwd.empty()) add(absolute_path(cwd, dir), origin, {});
  dir = without_end_slashes(dir);
  if (dir.empty() || origins_.size() >= kMaxEntries) return;
  const auto known = origins_.find(dir);
  if (known == origins_.end()) {
    origins_.emplace(dir, origin);
  } else if (origin == kFromSystemInclude) {
    known->second = origin;  // A compiler ignores the -I of a directory that is also a system one.
  }
}

void SearchPaths::add_options(std::string_view program, std::span<const std::string> arguments,
                              std::string_view origins, std::string_view cwd) {
  const Grammar& grammar = grammar_of(program, arguments);
  std::vector<std::string> passed_on;
  for (const CompilerArgument& argument : grammar.read(arguments)) {
    const std::string_view origin = origin_of(argument.meaning);
    if (argument.meaning == Meaning::passed_on) {
      passed_on.emplace_back(argument.value);
    } else if (argument.meaning == Meaning::passed_on_list) {
      for (const std::string_view word : split(argument.value, ',')) passed_on.emplace_back(word);
    } else if (has_word(origins, origin) && grammar.style() == Grammar::Style::nvcc) {
      for (const std::string_view dir : split(argument.value, ',')) add(dir, origin, cwd);
    } else if (has_word(origins, origin)) {
      add(argument.value, origin, cwd);
    }
  }
  // Arguments that are passed on are read with the generic grammar, and only one level deep.
  if (!passed_on.empty() && !program.empty()) add_options("", passed_on, origins, cwd);
}

void SearchPaths::add_list(std::string_view list, std::string_view origin, std::string_view cwd) {
  for (const std::string_view dir : split(list, ':')) add(dir, origin, cwd);
}

SearchPaths::Entry SearchPaths::exactly(std::string_view dir) const {
  const auto found = origins_.find(dir);
  return {dir, found == origins_.end() ? "" : found->second};
}

SearchPaths::Entry SearchPaths::above(std::string_view path) const {
  for (path = without_end_slashes(path); !path.empty() && !empty(); path = lexical_parent(path)) {
    const Entry entry = exactly(path);
    if (!entry.origin.empty() || path == "/") return entry;
  }
  return {};
}

}  // namespace ktrace::attribute
