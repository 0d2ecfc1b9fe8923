#include "attribute/blame.h"

#include "attribute/blamed_path.h"
#include "attribute/compilers.h"
#include "model/programs.h"

namespace ktrace::attribute {
namespace {

const std::string& base_of(const track::Process& process, const std::optional<std::string>& base) {
  return base ? *base : process.cwd;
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

// Children share their parent's paths, so each change is made to a copy.
void extend(std::shared_ptr<const SearchPaths>& shared, const std::function<void(SearchPaths&)>& change) {
  auto paths = shared ? std::make_shared<SearchPaths>(*shared) : std::make_shared<SearchPaths>();
  change(*paths);
  shared = paths->empty() ? nullptr : std::move(paths);
}

}  // namespace

void Blamer::executed(LookupState& state, const track::Process& process, const Executed& executed,
                      std::span<const std::string> arguments, bool driver) {
  using Role = SearchSettings::Role;
  SearchSettings& settings = state.settings;
  const std::string& tool = process.image.tool;
  const bool compiling = process.image.compile != 0;
  state.other_root = executed.other_root;
  state.follower = {};
  settings.role = is_make(tool)     ? Role::make
                  : is_linker(tool) ? Role::linker
                  : compiling       ? Role::compiler
                                    : Role::other;
  // A driver hands its built-in directories to its children as -isystem and -L. Those are not the user's.
  if (settings.role == Role::compiler) {
    extend(settings.includes, [&](SearchPaths& paths) {
      paths.add_options(tool, arguments, driver ? "-I -isystem" : "-I", process.cwd);
      paths.add_list(variable_of(executed, "CPATH"), kFromInclude);
      for (const char* name : {"C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"})
        paths.add_list(variable_of(executed, name), kFromSystemInclude, process.cwd);
    });
  }
  if (driver || (settings.role == Role::linker && !compiling))
    extend(settings.libraries,
           [&](SearchPaths& paths) { paths.add_options(tool, arguments, "-L", process.cwd); });

  ledger_.learn_path(variable_of(executed, "PATH"), process.cwd);
  settings.loader = nullptr;
  extend(settings.loader,
         [&](SearchPaths& paths) { paths.add_list(variable_of(executed, "LD_LIBRARY_PATH"), kFromLoader); });
}

void Blamer::found_program(const LookupState& state, const track::Process& process, const std::string& path) {
  if (!options_.enabled || !options_.all_paths || path.empty()) return;
  const LookedUp found{path, std::nullopt, Family::exec, Outcome::hit, 1, {}, {}};
  charge(process, found, search_dir_of(state.settings, found));
}

void Blamer::looked_up(LookupState& state, const track::Process& process, const LookedUp& lookup) {
  if (lookup.slept > Nanos()) note_sleep(state, process, lookup);
  // A compiler asks readlink about each folder above each system header, and that is its way.
  if (lookup.outcome == Outcome::hit && lookup.family != Family::readlink)
    state.repeats.add(base_of(process, lookup.base), lookup.path, sums_of(lookup, lookup.stands_for));
  if (lookup.stands_for > 1 && lookup.slept == Nanos()) return;
  state.follower.add(state.settings, lookup,
                     [&](const LookedUp& each, SearchPaths::Entry entry) { charge(process, each, entry); });
}

void Blamer::looked_up(LookupState& state, const track::Process& process, const LookupsSummed& summed) {
  const std::string& base = base_of(process, summed.base);
  ledger_.charge(process.image, searches_.sum_by_directory(state.settings, base, summed.searches));
  state.repeats.add(base, summed.files);
}

void Blamer::end_search(LookupState& state, const track::Process& process) {
  state.follower.end_search(
      state.settings, [&](const LookedUp& each, SearchPaths::Entry entry) { charge(process, each, entry); });
}

void Blamer::end_program(LookupState& state, const track::Process& process) {
  end_search(state, process);
  for (const auto& [path, sums] : std::exchange(state.repeats, {}).found_often())
    ledger_.charge(process.image, {Blame::Kind::repeat, path, ""}, sums);
}

void Blamer::charge(const track::Process& process, const LookedUp& lookup, SearchPaths::Entry entry) {
  const bool searched = entry.origin == kFromInclude || entry.origin == kFromSystemInclude;
  if (!options_.all_paths && lookup.outcome != Outcome::miss && !searched && lookup.slept == Nanos()) return;
  const Blame::Sums sums = sums_of(lookup, lookup.stands_for == 1 ? 1 : 0);
  const std::string& base = base_of(process, lookup.base);
  ledger_.charge(process.image, {Blame::Kind::dir, blamed_path(base, entry.dir), entry.origin}, sums);
  if (options_.all_paths)
    ledger_.charge(process.image, {Blame::Kind::path, blamed_path(base, lookup.path), entry.origin}, sums);
}

// A sandbox has mounts of its own, which ktrace cannot see, so there the first folder stands for one.
void Blamer::note_sleep(const LookupState& state, const track::Process& process, const LookedUp& lookup) {
  const std::string path = blamed_path(base_of(process, lookup.base), lookup.path);
  const auto [point, type] = state.other_root ? std::pair(path.substr(0, path.find('/', 1)), std::string())
                                              : options_.find_mount(path);
  ledger_.charge(process.image, {Blame::Kind::mount, point, type}, {.sleeps = 1, .slept = lookup.slept});
}

}  // namespace ktrace::attribute
