#include "attribute/search_paths.h"

#include "attribute/compilers/drivers.h"
#include "base/hash.h"
#include "base/path.h"

namespace ktrace::attribute {
namespace {

constexpr size_t kMaxEntries = 16384;

std::string_view without_end_slashes(std::string_view dir) {
  while (dir.size() > 1 && dir.back() == '/') dir.remove_suffix(1);
  return dir;
}

// The fingerprint is the sum of these.
uint64_t entry_hash(uint64_t dir_hash, std::string_view origin) {
  return XXH3_64bits_withSeed(origin.data(), origin.size(), dir_hash);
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
  if (dir.empty() || size() >= kMaxEntries) return;
  const uint64_t hash = hash_bytes(dir);
  Dir* known = dirs_.find(hash, is_named(dir));
  if (known == nullptr) {
    dirs_.insert(hash, {static_cast<uint32_t>(names_.size()), static_cast<uint32_t>(dir.size()), origin});
    names_ += dir;
    fingerprint_ += entry_hash(hash, origin);
  } else if (origin == kFromSystemInclude) {
    // A compiler ignores the -I of a directory that is also a system one.
    fingerprint_ += entry_hash(hash, origin) - entry_hash(hash, known->origin);
    known->origin = origin;
  }
}

void SearchPaths::add_options(std::string_view program, std::span<const std::string> arguments,
                              std::string_view origins, std::string_view cwd) {
  const Grammar& grammar = grammar_of(program, arguments);
  const auto if_wanted = [&](std::string_view origin) { return has_word(origins, origin) ? origin : ""; };
  const std::string_view include = if_wanted(kFromInclude), system_include = if_wanted(kFromSystemInclude),
                         library = if_wanted(kFromLibrary);
  std::vector<std::string> passed_on;
  for (const CompilerArgument& argument : grammar.read(arguments)) {
    const std::string_view origin = argument.meaning == Meaning::include_dir          ? include
                                    : argument.meaning == Meaning::system_include_dir ? system_include
                                    : argument.meaning == Meaning::library_dir        ? library
                                                                                      : "";
    if (argument.meaning == Meaning::passed_on) {
      passed_on.emplace_back(argument.value);
    } else if (argument.meaning == Meaning::passed_on_list) {
      for (const std::string_view word : split(argument.value, ',')) passed_on.emplace_back(word);
    } else if (!origin.empty() && grammar.style() == Grammar::Style::nvcc) {
      for (const std::string_view dir : split(argument.value, ',')) add(dir, origin, cwd);
    } else if (!origin.empty()) {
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
  const Dir* found = dirs_.find(hash_bytes(dir), is_named(dir));
  return {dir, found == nullptr ? "" : found->origin};
}

SearchPaths::Entry SearchPaths::above(std::string_view path) const {
  for (path = without_end_slashes(path); !path.empty() && !empty(); path = lexical_parent(path)) {
    const Entry entry = exactly(path);
    if (!entry.origin.empty() || path == "/") return entry;
  }
  return {};
}

}  // namespace ktrace::attribute
