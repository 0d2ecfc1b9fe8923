#include "attribute/search_dirs.h"

#include "attribute/ledger.h"
#include "base/path.h"

namespace ktrace::attribute {
namespace {

using Entry = SearchPaths::Entry;
using Role = SearchSettings::Role;

constexpr size_t kLongestSearch = 4096;
constexpr std::string_view kLoaderSubfolders =
    "tls haswell xeon_phi avx512_1 x86_64 i686 sse2 aarch64 atomics glibc-hwcaps";

bool is_shared_library(std::string_view name) {
  return name.ends_with(".so") || name.find(".so.") != name.npos;
}

// The loader tries folders for kinds of CPU below each directory before the directory itself.
std::string_view without_loader_subfolders(std::string_view dir) {
  while (has_word(kLoaderSubfolders, base_name(dir)) || base_name(dir).starts_with("x86-64-v"))
    dir = lexical_parent(dir);
  return dir;
}

// `path` less `name`, which starts with a slash; empty if it has another ending.
std::string_view less_name(std::string_view path, std::string_view name) {
  return path.ends_with(name) ? lexical_parent(path.substr(0, path.size() - name.size() + 1)) : "";
}

// With its leading slash. Empty if no path of the search lies under an entry.
std::string_view header_name(const SearchPaths& includes, std::span<const LookedUp> search) {
  const std::string_view last = search.back().path;
  std::string_view best;
  ptrdiff_t most = 0;
  for (size_t slash = last.rfind('/'); slash != std::string_view::npos;
       slash = last.substr(0, slash).rfind('/')) {
    const auto count = std::ranges::count_if(search, [&](const LookedUp& lookup) {
      return !includes.exactly(less_name(lookup.path, last.substr(slash))).origin.empty();
    });
    if (count > most) best = last.substr(slash);
    most = std::max(most, count);
  }
  return best;
}

}  // namespace

uint64_t SearchSettings::fingerprint() const {
  constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  auto hash = static_cast<uint64_t>(role);
  for (const auto* paths : {includes.get(), libraries.get(), loader.get()})
    hash = hash * kOddMultiplier + (paths != nullptr ? paths->fingerprint() : 0);
  return hash;
}

Entry search_dir_of(const SearchSettings& settings, const LookedUp& lookup) {
  const std::string_view parent = lexical_parent(lookup.path);
  if (settings.role == Role::linker && settings.libraries) {
    if (const Entry entry = settings.libraries->exactly(parent); !entry.origin.empty()) return entry;
  }
  if (settings.role == Role::compiler && settings.includes && lookup.family != Family::exec) {
    if (const Entry entry = settings.includes->above(lookup.path); !entry.origin.empty()) return entry;
  }
  const bool make = settings.role == Role::make;
  // make's built-in rules look for sources in these two.
  if (make && has_word("RCS SCCS", base_name(lookup.path))) return {lookup.path, kFromMake};
  const bool for_program =
      lookup.family != Family::open && lookup.family != Family::readlink && !parent.empty();
  if (for_program) return {parent, make ? kPathOrElseMake : kPathIfListed};
  return {parent, make ? kFromMake : ""};
}

Entry SearchFollower::loader_entry(const SearchSettings& settings, const LookedUp& lookup) {
  const std::string_view path = lookup.path;
  std::string_view tried = lexical_parent(path);
  if (path.starts_with("/etc/ld.so.")) return {tried, kFromLoader};
  const bool follow_up = lookup.family == Family::stat && !loader_dir_.empty() && path == loader_dir_;
  if (!follow_up && (lookup.family != Family::open || !is_shared_library(base_name(path)))) return {};
  if (follow_up) tried = path;
  const std::string_view dir = without_loader_subfolders(tried);
  Entry entry = settings.loader ? settings.loader->above(tried) : Entry{};
  if (entry.dir.size() < dir.size()) entry = {};
  // A linker opens shared libraries for its own reasons too, and so may a compiler's driver.
  if (entry.origin.empty() &&
      (settings.role == Role::linker || (lookup.outcome != Outcome::miss && !follow_up)))
    return {};
  if (!follow_up) loader_dir_ = tried;
  return entry.origin.empty() ? Entry{dir, kFromLoader} : entry;
}

void SearchFollower::add(const SearchSettings& settings, LookedUp lookup, const OnDirectory& on_directory) {
  if (const Entry entry = loader_entry(settings, lookup); !entry.origin.empty())
    return on_directory(lookup, entry);
  if (settings.role != Role::compiler || !settings.includes || lookup.family != Family::open)
    return on_directory(lookup, search_dir_of(settings, lookup));
  if (!search_.empty() && base_name(search_.back().path) != base_name(lookup.path))
    end_search(settings, on_directory);
  search_.push_back(std::move(lookup));
  if (search_.back().outcome != Outcome::miss || search_.size() >= kLongestSearch)
    end_search(settings, on_directory);
}

void SearchFollower::end_search(const SearchSettings& settings, const OnDirectory& on_directory) {
  if (search_.empty()) return;
  const std::string_view name = header_name(*settings.includes, search_);
  for (const LookedUp& lookup : search_) {
    const std::string_view dir = name.empty() ? "" : less_name(lookup.path, name);
    on_directory(lookup, dir.empty() ? search_dir_of(settings, lookup) : settings.includes->exactly(dir));
  }
  search_.clear();
}

void SearchFollower::end_program(const SearchSettings& settings, const OnDirectory& on_directory) {
  end_search(settings, on_directory);
  loader_dir_.clear();
}

}  // namespace ktrace::attribute
