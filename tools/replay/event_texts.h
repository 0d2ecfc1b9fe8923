// Finds all the text in an event, to mask it or to move its paths.
#pragma once

#include <algorithm>
#include <unordered_map>

#include "model/events.h"

namespace ktrace::replay {

// Events share their steps of lookups, and their files. Each is changed once, in a copy that they then share.
class ChangedSteps {
 public:
  template <typename Change>
  void change(LookupsSummed& summed, const Change& change_step) {
    auto& [base, searches, files] = summed;
    for (auto* sums : {&searches, &files}) {
      for (auto& [step, times, cpu] : *sums) step = changed(step, change_step);
    }
  }

  template <typename Change>
  void change(FilesUsed& used, const Change& change_path) {
    for (auto& [file, how, times, cpu] : used.uses) {
      SharedFile& copy = file_copies_[file];
      if (!copy) {
        auto [path, size_bytes, inode, modified] = *file;
        change_path(path);
        // A file that has moved is another file.
        if (path != file->path && inode != 0)
          inode ^= std::hash<std::string>()(path.substr(0, path.find('/', 1)));
        copy = share({std::move(path), size_bytes, inode, modified});
      }
      file = copy;
    }
  }

 private:
  using Step = std::shared_ptr<const LookupStep>;

  template <typename Change>
  Step changed(const Step& step, const Change& change_step) {
    if (!step) return step;
    if (const auto found = copies_.find(step); found != copies_.end()) return found->second;
    auto copy = std::make_shared<LookupStep>(*step);
    auto& [previous, path, family, outcome, misses, fingerprint] = *copy;
    previous = changed(previous, change_step);
    change_step(*copy);
    copy->update_fingerprint();
    return copies_[step] = std::move(copy);
  }

  std::unordered_map<Step, Step> copies_;
  std::unordered_map<SharedFile, SharedFile> file_copies_;
};

// Calls `on_argument` with each word of a command, and `on_text` with every other string. The structured
// bindings make an event's new member a compile error here, so that it cannot reach a stream unmasked.
template <typename OnText, typename OnArgument>
void for_each_text(Event& event, ChangedSteps& steps, const OnText& on_text, const OnArgument& on_argument) {
  static_assert(std::variant_size_v<decltype(Event::what)> == 15, "does the new event hold any text?");
  if (auto* lookup = std::get_if<LookedUp>(&event.what)) {
    auto& [path, base, family, outcome, stands_for, cpu, slept] = *lookup;
    on_text(path);
    if (base) on_text(*base);
  } else if (auto* summed = std::get_if<LookupsSummed>(&event.what)) {
    if (summed->base) on_text(*summed->base);
    steps.change(*summed, [&](LookupStep& step) { on_text(step.path); });
  } else if (auto* forked = std::get_if<Forked>(&event.what)) {
    auto& [parent, job, earlier] = *forked;
    if (job) on_text(job->target);
  } else if (auto* executed = std::get_if<Executed>(&event.what)) {
    auto& [path, file_name, argv, variables, argv_cut, script, stdout_captured, other_root, cgroup,
           stdin_pipe, stdout_inode] = *executed;
    for (std::string* text : {&path, &file_name, &cgroup}) on_text(*text);
    std::ranges::for_each(variables, on_text);
    std::ranges::for_each(argv, on_argument);
  } else if (auto* moved = std::get_if<ChangedDirectory>(&event.what)) {
    auto& [cwd] = *moved;
    on_text(cwd);
  } else if (auto* touched = std::get_if<FileTouched>(&event.what)) {
    auto& [written, path, outcome, modified, size_bytes] = *touched;
    on_text(path);
  } else if (auto* used = std::get_if<FilesUsed>(&event.what)) {
    steps.change(*used, on_text);
  } else if (auto* changed = std::get_if<NameChanged>(&event.what)) {
    auto& [change, path, base] = *changed;
    on_text(path);
    if (base) on_text(*base);
  } else if (auto* read = std::get_if<PrerequisitesRead>(&event.what)) {
    for (auto& [depth, marked, name] : read->entries) on_text(name);
  } else if (auto* logged = std::get_if<Logged>(&event.what)) {
    auto& [text] = *logged;
    on_text(text);
  } else if (auto* exited = std::get_if<ThreadExited>(&event.what)) {
    auto& [wait_status, name, oom] = *exited;
    on_text(name);
  }
}

}  // namespace ktrace::replay
