#include "attribute/blame.h"

#include "attribute/compilers.h"
#include "attribute/masking/named_secrets.h"
#include "base/path.h"
#include "model/programs.h"

namespace ktrace::attribute {
namespace {

using Entry = SearchPaths::Entry;
using Role = LookupState::Role;

constexpr size_t kLongestSearch = 4096;
constexpr size_t kMostWatchedPaths = 2048;
constexpr int64_t kOftenFound = 200;
constexpr std::string_view kUnknown = "(unknown)";
constexpr std::string_view kLoaderSubfolders =
    "tls haswell xeon_phi avx512_1 x86_64 i686 sse2 aarch64 atomics glibc-hwcaps";

std::string resolve(const track::Process& process, const LookedUp& lookup, std::string_view path) {
  // git tries a URL as a path. Its credentials are known by the "//", which is about to go.
  std::string masked;
  if (path.find("://") != std::string_view::npos) {
    masked = path;
    mask_named_secrets(masked, true, [](std::string_view /*value*/) { return true; });
    path = masked;
  }
  const std::string& base = lookup.base ? *lookup.base : process.cwd;
  return base.empty() && !path.starts_with('/') ? std::string(kUnknown)
                                                : absolute_path(base, path.empty() ? "." : path);
}

Blame::Sums sums_of(const LookedUp& lookup, int weight) {
  Blame::Sums sums{.sleeps = lookup.slept > Nanos() ? 1 : 0, .slept = lookup.slept};
  if (lookup.outcome == Outcome::miss) {
    sums.misses = weight;
    sums.miss_cpu = lookup.cpu * weight;
  } else if (lookup.outcome == Outcome::hit) {
    sums.hits = weight;
    sums.hit_cpu = lookup.cpu * weight;
  }
  return sums;
}

bool is_shared_library(std::string_view name) {
  return name.ends_with(".so") || name.find(".so.") != name.npos;
}

// The loader tries folders for kinds of CPU below each directory before the directory itself.
std::string_view without_loader_subfolders(std::string_view dir) {
  while (has_word(kLoaderSubfolders, base_name(dir)) || base_name(dir).starts_with("x86-64-v"))
    dir = lexical_parent(dir);
  return dir;
}

Entry loader_entry(LookupState& state, const LookedUp& lookup) {
  const std::string_view path = lookup.path;
  std::string_view tried = lexical_parent(path);
  if (path.starts_with("/etc/ld.so.")) return {tried, kFromLoader};
  const bool follow_up =
      lookup.family == Family::stat && !state.loader_dir.empty() && path == state.loader_dir;
  if (!follow_up && (lookup.family != Family::open || !is_shared_library(base_name(path)))) return {};
  if (follow_up) tried = path;
  const std::string_view dir = without_loader_subfolders(tried);
  Entry entry = state.loader ? state.loader->above(tried) : Entry{};
  if (entry.dir.size() < dir.size()) entry = {};
  // A linker opens shared libraries for its own reasons too, and so may a compiler's driver.
  if (entry.origin.empty() && (state.role == Role::linker || (lookup.outcome != Outcome::miss && !follow_up)))
    return {};
  if (!follow_up) state.loader_dir = tried;
  return entry.origin.empty() ? Entry{dir, kFromLoader} : entry;
}

// For a lookup that is not part of a compiler's search for a header.
Entry entry_of(const LookupState& state, const LookedUp& lookup) {
  const std::string_view parent = lexical_parent(lookup.path);
  if (state.role == Role::linker && state.libraries) {
    if (const Entry entry = state.libraries->exactly(parent); !entry.origin.empty()) return entry;
  }
  if (state.role == Role::compiler && state.includes && lookup.family != Family::exec) {
    if (const Entry entry = state.includes->above(lookup.path); !entry.origin.empty()) return entry;
  }
  const bool make = state.role == Role::make;
  // make's built-in rules look for sources in these two.
  if (make && has_word("RCS SCCS", base_name(lookup.path))) return {lookup.path, kFromMake};
  const bool for_program =
      lookup.family != Family::open && lookup.family != Family::readlink && !parent.empty();
  if (for_program) return {parent, make ? kPathOrElseMake : kPathIfListed};
  return {parent, make ? kFromMake : ""};
}

// `path` less `name`, which starts with a slash; empty if it has another ending.
std::string_view less_name(std::string_view path, std::string_view name) {
  return path.ends_with(name) ? lexical_parent(path.substr(0, path.size() - name.size() + 1)) : "";
}

// With its leading slash. Empty if no path of the search lies under an entry.
std::string_view header_name(const LookupState& state) {
  const std::string_view last = state.search.back().path;
  std::string_view best;
  ptrdiff_t most = 0;
  for (size_t slash = last.rfind('/'); slash != std::string_view::npos;
       slash = last.substr(0, slash).rfind('/')) {
    const auto count = std::ranges::count_if(state.search, [&](const LookedUp& lookup) {
      return !state.includes->exactly(less_name(lookup.path, last.substr(slash))).origin.empty();
    });
    if (count > most) best = last.substr(slash);
    most = std::max(most, count);
  }
  return best;
}

void note_repeat(LookupState& state, const track::Process& process, const LookedUp& lookup) {
  const size_t key = TextHash()(lookup.path) * 31 + TextHash()(lookup.base ? *lookup.base : process.cwd);
  if (state.repeats.size() >= kMostWatchedPaths && !state.repeats.contains(key)) {
    std::erase_if(state.repeats, [](const auto& entry) { return entry.second.path.empty(); });
    if (state.repeats.size() >= kMostWatchedPaths / 2) state.repeats.erase(state.repeats.begin());
  }
  LookupState::Repeat& repeat = state.repeats[key];
  repeat.sums += sums_of(lookup, lookup.stands_for);
  if (repeat.sums.hits >= kOftenFound && repeat.path.empty())
    repeat.path = resolve(process, lookup, lookup.path);
}

// Children share their parent's paths, so each change is made to a copy.
void extend(std::shared_ptr<const SearchPaths>& shared, const std::function<void(SearchPaths&)>& change) {
  auto paths = shared ? std::make_shared<SearchPaths>(*shared) : std::make_shared<SearchPaths>();
  change(*paths);
  shared = paths->empty() ? nullptr : std::move(paths);
}

}  // namespace

void Blamer::executed(LookupState& state, const track::Process& process, const Executed& executed,
                      std::span<const std::string> arguments, bool driver) {
  const std::string& tool = process.image.tool;
  const bool compiling = process.image.compile != 0;
  state.other_root = executed.other_root;
  state.role = is_make(tool)     ? Role::make
               : is_linker(tool) ? Role::linker
               : compiling       ? Role::compiler
                                 : Role::other;
  // A driver hands its built-in directories to its children as -isystem and -L. Those are not the user's.
  if (state.role == Role::compiler) {
    extend(state.includes, [&](SearchPaths& paths) {
      paths.add_options(tool, arguments, driver ? "-I -isystem" : "-I", process.cwd);
      paths.add_list(variable_of(executed, "CPATH"), kFromInclude);
      for (const char* name : {"C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"})
        paths.add_list(variable_of(executed, name), kFromSystemInclude, process.cwd);
    });
  }
  if (driver || (state.role == Role::linker && !compiling))
    extend(state.libraries,
           [&](SearchPaths& paths) { paths.add_options(tool, arguments, "-L", process.cwd); });

  ledger_.learn_path(variable_of(executed, "PATH"), process.cwd);
  state.loader = nullptr;
  extend(state.loader,
         [&](SearchPaths& paths) { paths.add_list(variable_of(executed, "LD_LIBRARY_PATH"), kFromLoader); });
}

void Blamer::found_program(const LookupState& state, const track::Process& process, const std::string& path) {
  if (!options_.enabled || !options_.all_paths || path.empty()) return;
  const LookedUp found{path, std::nullopt, Family::exec, Outcome::hit, 1, {}, {}};
  charge(process, found, entry_of(state, found));
}

void Blamer::looked_up(LookupState& state, const track::Process& process, const LookedUp& lookup) {
  if (lookup.slept > Nanos()) note_sleep(state, process, lookup);
  // A compiler asks readlink about each folder above each system header, and that is its way.
  if (lookup.outcome == Outcome::hit && lookup.family != Family::readlink)
    note_repeat(state, process, lookup);
  if (lookup.stands_for > 1 && lookup.slept == Nanos()) return;

  if (const Entry entry = loader_entry(state, lookup); !entry.origin.empty())
    return charge(process, lookup, entry);
  if (state.role != Role::compiler || !state.includes || lookup.family != Family::open)
    return charge(process, lookup, entry_of(state, lookup));
  if (!state.search.empty() && base_name(state.search.back().path) != base_name(lookup.path))
    end_search(state, process);
  state.search.push_back(lookup);
  if (lookup.outcome != Outcome::miss || state.search.size() >= kLongestSearch) end_search(state, process);
}

void Blamer::end_search(LookupState& state, const track::Process& process) {
  if (state.search.empty()) return;
  const std::string_view name = header_name(state);
  for (const LookedUp& lookup : state.search) {
    const std::string_view dir = name.empty() ? "" : less_name(lookup.path, name);
    charge(process, lookup, dir.empty() ? entry_of(state, lookup) : state.includes->exactly(dir));
  }
  state.search.clear();
}

void Blamer::end_program(LookupState& state, const track::Process& process) {
  end_search(state, process);
  for (const auto& [key, repeat] : state.repeats) {
    if (!repeat.path.empty())
      ledger_.charge(Blame::Kind::repeat, process.image, repeat.path, "", repeat.sums);
  }
  state.repeats.clear();
}

void Blamer::charge(const track::Process& process, const LookedUp& lookup, Entry entry) {
  const bool searched = entry.origin == kFromInclude || entry.origin == kFromSystemInclude;
  if (!options_.all_paths && lookup.outcome != Outcome::miss && !searched && lookup.slept == Nanos()) return;
  const Blame::Sums sums = sums_of(lookup, lookup.stands_for == 1 ? 1 : 0);
  ledger_.charge(Blame::Kind::dir, process.image, resolve(process, lookup, entry.dir), entry.origin, sums);
  if (options_.all_paths)
    ledger_.charge(Blame::Kind::path, process.image, resolve(process, lookup, lookup.path), entry.origin,
                   sums);
}

// A sandbox has mounts of its own, which ktrace cannot see, so there the first folder stands for one.
void Blamer::note_sleep(const LookupState& state, const track::Process& process, const LookedUp& lookup) {
  const std::string path = resolve(process, lookup, lookup.path);
  const auto [point, type] = state.other_root ? std::pair(path.substr(0, path.find('/', 1)), std::string())
                                              : options_.find_mount(path);
  ledger_.charge(Blame::Kind::mount, process.image, point, type, {.sleeps = 1, .slept = lookup.slept});
}

}  // namespace ktrace::attribute
