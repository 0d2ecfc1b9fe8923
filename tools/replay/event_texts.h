// Finds all the text in an event, to mask it or to move its paths.
#pragma once

#include <algorithm>

#include "model/events.h"

namespace ktrace::replay {

// Calls `on_argument` with each word of a command, and `on_text` with every other string. The structured
// bindings make an event's new member a compile error here, so that it cannot reach a stream unmasked.
template <typename OnText, typename OnArgument>
void for_each_text(Event& event, const OnText& on_text, const OnArgument& on_argument) {
  static_assert(std::variant_size_v<decltype(Event::what)> == 10, "does the new event hold any text?");
  if (auto* lookup = std::get_if<LookedUp>(&event.what)) {
    auto& [path, base, family, outcome, stands_for, cpu, slept] = *lookup;
    on_text(path);
    if (base) on_text(*base);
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
