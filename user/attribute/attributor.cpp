#include "attribute/attributor.h"

#include <utility>

#include "base/path.h"
#include "base/text.h"

namespace ktrace {
namespace {

// The kernel puts a script's interpreter, and perhaps one option, before the script's path.
std::span<const std::string> own_arguments(const Executed& executed) {
  auto name = executed.script ? std::ranges::find(executed.argv, executed.path) : executed.argv.begin();
  return {name == executed.argv.end() ? name : name + 1, executed.argv.end()};
}

}  // namespace

// Does what needs the process as it was before this event.
void Attributor::settle(const Event& event) {
  if (!std::holds_alternative<Moved>(event.what) && !std::holds_alternative<Executed>(event.what) &&
      !std::holds_alternative<ThreadGone>(event.what))
    return;
  const Process* process = tracker_.find(event.process);
  if (process == nullptr) return;
  Place& place = places_[event.process];
  const bool ends = process->is_ended_by(event);
  if (ends) packager_.leave(place.membership, process->wait_status, event.time - tracker_.origin());
  if (!blamer_.enabled()) return;
  if (ends || std::holds_alternative<Executed>(event.what)) {
    blamer_.end_program(place.seeker, *process);
  } else {
    blamer_.end_search(place.seeker, *process);
  }
}

void Attributor::repeat() {
  tracker_.repeat_programs();
  for (const auto& [key, place] : places_) {
    if (place.make) sink_(Job(place.make->own_job()));
    if (place.line) sink_(Job(place.line->job));
    if (place.compile) sink_(Compile(*place.compile));
    if (place.membership.run) sink_(Package(place.membership.run->package));
  }
}

void Attributor::publish(bool last) {
  tracker_.publish_live();
  for (auto& [key, place] : places_) {
    if (const Process* process = last ? tracker_.find(key) : nullptr)
      blamer_.end_program(place.seeker, *process);
  }
  blamer_.flush();
}

void Attributor::apply(const Event& event) {
  settle(event);
  Process* process = tracker_.apply(event);
  if (process == nullptr) {
    places_.erase(event.process);
    return;
  }
  if (std::holds_alternative<Used>(event.what)) return;
  Place& place = places_[event.process];
  if (const auto* lookup = std::get_if<LookedUp>(&event.what)) {
    blamer_.looked_up(place.seeker, *process, *lookup);
  } else if (const auto* fork = std::get_if<Forked>(&event.what)) {
    forked(*process, place, *fork);
  } else if (const auto* exec = std::get_if<Executed>(&event.what)) {
    executed(*process, place, *exec, event.time);
  } else if (std::holds_alternative<ThreadExited>(event.what)) {
    // Not at ThreadGone: make can reap a child and check its target before the child leaves the CPU.
    if (const auto maker = place.line_maker.lock(); maker && place.leads_line) maker->line_ended(*place.line);
  } else if (const auto* touched = std::get_if<Touched>(&event.what)) {
    const auto maker = place.line_maker.lock();
    if (touched->written && maker) maker->line_wrote(place.line, process->cwd, touched->path);
    if (!touched->written && place.make) place.make->checked(process->cwd, touched->path);
  }
}

void Attributor::forked(Process& child, Place& place, const Forked& forked) {
  Process* parent = tracker_.find(forked.parent);
  if (parent == nullptr) return;
  Place& above = places_[forked.parent];
  if (forked.job && !above.make) become_make(*parent, above, nullptr);
  child.image.compile = parent->image.compile;
  child.image.package = parent->image.package;
  place.compile = above.compile;
  place.compile_unclear = above.compile_unclear;
  place.membership = {above.membership.run, false};
  place.seeker = above.seeker.child();
  if (above.make) {
    place.line = above.make->start_line(++last_job_, parent->cwd, forked.job);
    place.line_maker = above.make;
    place.leads_line = true;
    child.image.job = place.line->job.id;
  } else {
    place.line = above.line;
    place.line_maker = above.line_maker;
    child.image.job = parent->image.job;
  }
}

void Attributor::executed(Process& process, Place& place, const Executed& executed, Nanos time) {
  packager_.executed(place.membership, process.image,
                     {process.image.tool, own_arguments(executed), process.cwd, executed},
                     time - tracker_.origin());
  process.image.package = place.membership.run ? place.membership.run->package.id : 0;
  // Only a process's first exec keeps the image that was forked.
  if (const auto maker = place.line_maker.lock(); maker && process.image.forked && place.leads_line) {
    maker->line_executed(*place.line, executed);
  }
  // A script named make is a wrapper: the real one comes next.
  if (is_make(process.image.tool) && !executed.script) {
    become_make(process, place, &executed);
  } else if (place.make) {
    place.make.reset();
    process.image.job = place.line ? place.line->job.id : 0;
  }
  const bool outermost = process.image.compile == 0;
  std::vector<std::string> responses;
  if (outermost && !executed.argv.empty()) {
    responses = find_compile(process, place, executed, time);
  } else if (place.compile_unclear &&
             learn_from_child(*place.compile, process.image.tool, own_arguments(executed))) {
    sink_(Compile(*place.compile));
  }
  if (!blamer_.enabled()) return;
  auto arguments = own_arguments(executed);
  if (!responses.empty()) {
    responses.insert(responses.begin(), arguments.begin(), arguments.end());
    arguments = responses;
  }
  const bool frontend = !arguments.empty() && arguments[0].starts_with("-cc1");
  const bool driver =
      process.image.compile != 0 && (outermost || (is_driver(process.image.tool) && !frontend));
  blamer_.executed(place.seeker, process, executed, arguments, driver);
}

void Attributor::become_make(Process& process, Place& place, const Executed* executed) {
  process.image.job = ++last_job_;
  process.changed = true;
  place.make = std::make_shared<Make>(process.image.job, process.cwd, executed, sink_);
}

std::vector<std::string> Attributor::find_compile(Process& process, Place& place, const Executed& executed,
                                                  Nanos time) {
  std::vector<std::string> responses;
  auto compile = describe_compile(
      process.image.tool, executed.script, own_arguments(executed), [&](const std::string& path) {
        auto text = executed.other_root ? std::nullopt : read_file_(absolute_path(process.cwd, path), time);
        if (text) std::ranges::move(split_shell_line(*text), std::back_inserter(responses));
        return text;
      });
  if (!compile) return {};
  compile->id = process.image.compile = ++last_compile_;
  compile->job = process.image.job;
  place.compile = std::make_shared<Compile>(*compile);
  place.compile_unclear = compile->kind.empty();
  sink_(std::move(*compile));
  return responses;
}

}  // namespace ktrace
