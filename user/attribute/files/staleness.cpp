#include "attribute/files/staleness.h"

#include <algorithm>

#include "base/path.h"

namespace ktrace::attribute {
namespace {

using Check = CheckedFiles::Check;

constexpr size_t kMostChanged = 256, kNewestInputs = 4;

void keep_newest(std::vector<SharedFile>& files, size_t most) {
  std::ranges::stable_sort(files, std::greater(), &File::modified);
  files.resize(std::min(files.size(), most));
}

// The builder's check of what the recipe makes. Of several outputs, it is the one that was most out of date.
// make also checks files that are no target, so for make only the target's own name counts.
const Check* check_of_output(const RecipeEvidence& evidence, const FileUse& use) {
  const RecipeCommand& line = evidence.first_line;
  const bool named = line.job.kind == JobKind::target;
  const Check* oldest = named ? evidence.checks.find(absolute_path(line.job.dir, line.job.name)) : nullptr;
  if (named && line.by_make) return oldest;
  for (const SharedFile& file : use.written) {
    const Check* check = evidence.checks.find(file->path);
    if (check == nullptr || check->time > line.start || (named && check->first)) continue;
    if (oldest == nullptr || check->first < oldest->first) oldest = check;
  }
  return oldest;
}

// The name may be a symbolic link, or lead through one. If the recipe read that version of a file, the name
// under which it did is the true one.
SharedFile true_name_of(const File& named, const FileUse& use) {
  SharedFile twin;
  size_t twins = 0;
  for (const SharedFile& file : use.read) {
    if (file->modified != named.modified || file->size_bytes != named.size_bytes) continue;
    if (file->path == named.path) return file;
    twin = file;
    ++twins;
  }
  return twins == 1 && named.size_bytes > 0 ? twin : nullptr;
}

// A prerequisite that is no file is either like FORCE, or has been deleted, as a header can be under `cc
// -MP`. Only its name tells which.
bool is_named_as_file(std::string_view path) {
  return base_name(path).find('.', 1) != std::string_view::npos;
}

// Adds the declared inputs that had changed. True if one of them is phony, as FORCE is.
bool add_declared(const RecipeEvidence& evidence, FileUse& use) {
  const RecipeCommand& line = evidence.first_line;
  bool forced = false;
  for (const std::string& path : line.changed_inputs) {
    const Check* check = evidence.checks.find(path);
    if (const auto modified = check != nullptr ? check->known_at(line.start) : std::nullopt) {
      use.changed.push_back(share({evidence.resolved(path), check->size_bytes, 0, *modified}));
    } else if (line.by_make && check != nullptr && is_named_as_file(path)) {
      use.changed.push_back(share({evidence.resolved(path)}));
    } else {
      forced = true;
    }
  }
  keep_newest(use.changed, kMostChanged);
  for (SharedFile& file : use.changed) {
    if (SharedFile read = true_name_of(*file, use)) file = std::move(read);
  }
  return forced;
}

// Appends the newest of the inputs that pass the test.
void add_inputs(FileUse& use, size_t most, const auto& test) {
  std::vector<SharedFile> found;
  for (const auto* files : {&use.read, &use.executed})
    std::ranges::copy_if(*files, std::back_inserter(found),
                         [&](const SharedFile& file) { return test(*file); });
  keep_newest(found, most);
  std::ranges::move(found, std::back_inserter(use.changed));
}

// For a recipe whose output existed.
Staleness compare_times(const RecipeEvidence& evidence, const Check& output, bool made, FileUse& use) {
  const RecipeCommand& line = evidence.first_line;
  const bool forced = add_declared(evidence, use);
  // These come second, since an input that only gives an order is among them.
  if (!line.declares_all) {
    add_inputs(use, kMostChanged, [&](const File& file) {
      return file.modified > output.first && evidence.checks.has_seen(file);
    });
  }
  // A recipe that leaves its target alone will run again: a prerequisite stays newer from one build to the
  // next.
  if (!made && (forced || line.declares_all)) return Staleness::always;
  if (line.declares_all) return use.changed.empty() ? Staleness::always : Staleness::changed;
  if (!line.by_make) {
    if (use.changed.empty()) return forced ? Staleness::always : Staleness::unknown;
    use.guessed = !made;  // Under `restat`, ninja goes by the time in its log and not by the output's.
    return Staleness::changed;
  }
  // make runs a recipe only for a newer prerequisite or a phony one, but this make has not said which it has.
  use.guessed = use.changed.empty() || !made;
  if (const Check* newer = use.changed.empty() ? evidence.checks.newer_after(output) : nullptr)
    use.changed.push_back(
        share({.path = evidence.resolved(newer->path), .modified = newer->first.value_or(Nanos())}));
  return use.changed.empty() || !made ? Staleness::always : Staleness::changed;
}

Staleness staleness_of(const RecipeEvidence& evidence, FileUse& use) {
  const RecipeCommand& line = evidence.first_line;
  if (line.job.kind == JobKind::step || line.job.kind == JobKind::shell_call) return Staleness::always;
  if (!evidence.checks.is_whole()) return Staleness::unknown;
  const Check* output = check_of_output(evidence, use);
  // make checks every target that is not phony.
  if (output == nullptr)
    return line.by_make && line.job.kind == JobKind::target ? Staleness::always : Staleness::unknown;
  // It learns that an included makefile is missing as it tries to read that, and checks it only afterwards.
  if (line.by_make && output->time > line.start)
    return output->first ? Staleness::missing : Staleness::always;
  const bool made = evidence.failed || output->latest != output->first ||
                    evidence.files.has_made(evidence.resolved(output->path));
  if (!output->first) return made ? Staleness::missing : Staleness::always;
  use.old_output = *output->first;
  return compare_times(evidence, *output, made, use);
}

}  // namespace

void judge_staleness(const RecipeEvidence& evidence, FileUse& use) {
  use.staleness = staleness_of(evidence, use);
  if (use.staleness == Staleness::changed) return;
  use.changed.clear();
  use.old_output = {};
  if (use.written.empty() || use.staleness == Staleness::unknown) return;
  // A rule that always runs may do its own checking, of files that its builder knows nothing of.
  add_inputs(use, kNewestInputs, [&](const File& file) {
    return use.staleness == Staleness::always || evidence.checks.has_seen(file);
  });
}

}  // namespace ktrace::attribute
