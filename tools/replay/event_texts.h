// Finds all the text in an event, to mask it or to move its paths.
#pragma once

#include <algorithm>
#include <unordered_map>

#include "model/events.h"

namespace ktrace::replay {

// Events share their steps of lookups. Each is changed once, in a copy that they then share.
class ChangedSteps {
 public:
  template <typename Change>
  void change(LookupsSummed& summed, const Change& change_step) {
    auto& [base, searches, files] = summed;
    for (auto* sums : {&searches, &files}) {
      for (auto& [step, times, cpu] : *sums) step = changed(step, change_step);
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
};

// Calls `on_argument` with each word of a command, and `on_text` with every other string. The structured
// bindings make an event's new member a compile error here, so that it cannot reach a stream unmasked.
template <typename OnText, typename OnArgument>
void for_each_text(Event& event, ChangedSteps& steps, const OnText& on_text, const OnArgument& on_argument) {
  static_assert(std::variant_size_v<decltype(Event::what)> == 11, "does the new event hold any text?");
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
    auto& [path, file_name, argv, variables, argv_cut, script, stdout_captured, other_root, cgroup] =
        *executed;
    for (std::string* text : {&path, &file_name, &cgroup}) on_text(*text);
    std::ranges::for_each(variables, on_text);
    std::ranges::for_each(argv, on_argument);
  } else if (auto* moved = std::get_if<ChangedDirectory>(&event.what)) {
    auto& [cwd] = *moved;
    on_text(cwd);
  } else if (auto* touched = std::get_if<FileTouched>(&event.what)) {
    auto& [written, path] = *touched;
    on_text(path);
  } else if (auto* logged = std::get_if<Logged>(&event.what)) {
    auto& [text] = *logged;
    on_text(text);
  } else if (auto* exited = std::get_if<ThreadExited>(&event.what)) {
    auto& [wait_status, name] = *exited;
    on_text(name);
  }
}

}  // namespace ktrace::replay
