#include "attribute/files/staleness.h"

#include <algorithm>

#include "base/path.h"

namespace ktrace::attribute {
namespace {

using Check = CheckedFiles::Check;

constexpr size_t kMostChanged = 256;

// The builder's check of what the recipe makes. Of several outputs, it is the one that was most out of date.
const Check* check_of_output(const RecipeEvidence& evidence, const FileUse& use) {
  const Job& job = evidence.first_line.job;
  if (job.kind == JobKind::target) return evidence.checks.find(absolute_path(job.dir, job.name));
  const Check* oldest = nullptr;
  for (const SharedFile& file : use.written) {
    const Check* check = evidence.checks.find(file->path);
    if (check == nullptr || check->time > evidence.first_line.start) continue;
    if (oldest == nullptr || check->first < oldest->first) oldest = check;
  }
  return oldest;
}

// Adds the declared inputs that had changed. True if one of them is no file, as FORCE is not.
bool add_declared(const RecipeEvidence& evidence, FileUse& use) {
  bool forced = false;
  for (const std::string& path : evidence.first_line.changed_inputs) {
    const Check* check = evidence.checks.find(path);
    if (check != nullptr && check->latest) {
      use.changed.push_back(share({.path = evidence.resolved(path), .modified = *check->latest}));
    } else {
      forced = true;
    }
  }
  return forced;
}

void add_observed(const RecipeEvidence& evidence, Nanos output_modified, FileUse& use) {
  for (const auto* files : {&use.read, &use.executed}) {
    for (const SharedFile& file : *files) {
      if (file->modified > output_modified && evidence.checks.has_seen(*file)) use.changed.push_back(file);
    }
  }
}

// For a recipe whose output existed.
Staleness compare_times(const RecipeEvidence& evidence, const Check& output, bool made, FileUse& use) {
  const RecipeCommand& line = evidence.first_line;
  const bool forced = add_declared(evidence, use);
  if (!line.declares_all) add_observed(evidence, *output.first, use);
  // Such a recipe leaves an unchanged target alone, so a prerequisite stays newer from one build to the next.
  if (forced && !made) return Staleness::always;
  if (line.declares_all) return use.changed.empty() ? Staleness::always : Staleness::changed;
  if (!line.by_make)
    return !use.changed.empty() ? Staleness::changed : forced ? Staleness::always : Staleness::unknown;

  // make runs a recipe only for a newer prerequisite or a phony one, but this make has not said which it has.
  use.guessed = use.changed.empty() || !made;
  if (const Check* newer = use.changed.empty() ? evidence.checks.newer_after(output) : nullptr)
    use.changed.push_back(share({.path = evidence.resolved(newer->path), .modified = *newer->first}));
  return use.changed.empty() || !made ? Staleness::always : Staleness::changed;
}

Staleness staleness_of(const RecipeEvidence& evidence, FileUse& use) {
  const RecipeCommand& line = evidence.first_line;
  if (line.job.kind == JobKind::step) return Staleness::always;
  if (!evidence.checks.is_whole()) return Staleness::unknown;
  const Check* output = check_of_output(evidence, use);
  // make checks every target that is not phony.
  if (output == nullptr)
    return line.by_make && line.job.kind == JobKind::target ? Staleness::always : Staleness::unknown;
  // It learns that an included makefile is missing as it tries to read that, and checks it only afterwards.
  if (line.by_make && output->time > line.start) return output->first ? Staleness::missing : Staleness::always;
  const bool made = evidence.failed || output->latest != output->first ||
                    evidence.files.has_made(evidence.resolved(output->path));
  if (!output->first) return made ? Staleness::missing : Staleness::always;
  return compare_times(evidence, *output, made, use);
}

}  // namespace

void judge_staleness(const RecipeEvidence& evidence, FileUse& use) {
  use.staleness = staleness_of(evidence, use);
  if (use.staleness != Staleness::changed) use.changed.clear();
  std::ranges::stable_sort(use.changed, std::greater(), &File::modified);
  use.changed.resize(std::min(use.changed.size(), kMostChanged));
}

}  // namespace ktrace::attribute
