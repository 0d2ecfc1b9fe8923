#include "attribute/attributor.h"

#include <utility>

#include "attribute/builders/cargo.h"
#include "attribute/builders/configure.h"
#include "attribute/builders/make.h"
#include "base/path.h"
#include "base/text.h"
#include "model/programs.h"

namespace ktrace::attribute {
namespace {

std::span<const std::string> own_arguments(const Executed& executed) {
  return std::span(executed.argv).subspan(std::min(place_of_name(executed) + 1, executed.argv.size()));
}

// The directory from which ktrace can look up the process's paths. Empty if there is none.
std::string visible_directory(const Executed& executed, const std::string& cwd) {
  return executed.other_root ? "" : cwd;
}

struct Called {
  std::string_view program;
  std::span<const std::string> arguments;
  bool script = false;
};

// `sh ./configure` and `bash libtool` are those scripts.
Called what_is_called(std::string_view tool, const Executed& executed) {
  auto arguments = own_arguments(executed);
  if (tool == "busybox" && !arguments.empty()) {
    tool = arguments[0];
    arguments = arguments.subspan(1);
  }
  const auto first =
      std::ranges::find_if(arguments, [](const std::string& word) { return !word.starts_with('-'); });
  if (is_shell(tool) && first != arguments.end() &&
      std::ranges::find(arguments.begin(), first, "-c") == first) {
    const std::string_view script = base_name(*first);
    if (script == "configure" || is_libtool(script)) return {script, {first + 1, arguments.end()}, true};
  }
  return {tool, arguments, executed.script};
}

}  // namespace

Attributor::Attributor(Nanos origin, FactSink sink, BuildFiles files, BlameOptions blame, PackageRules rules,
                       Masker& masker)
    : masker_(masker),
      sink_([this, sink = std::move(sink)](Fact&& fact) {
        masker_.mask(fact);
        sink(std::move(fact));
      }),
      tracker_(origin, sink_,
               [this](const std::string& program, const Executed& executed, const std::string& cwd) {
                 return masker_.mask_command(program, executed, visible_directory(executed, cwd));
               }),
      blamer_(std::move(blame), sink_),
      packager_(std::move(rules), sink_),
      files_(std::move(files)) {}

// Does what needs the process as it was before this event.
void Attributor::settle(const Event& event) {
  if (!std::holds_alternative<Moved>(event.what) && !std::holds_alternative<Executed>(event.what) &&
      !std::holds_alternative<ThreadGone>(event.what))
    return;
  track::Process* process = tracker_.find(event.process);
  if (process == nullptr) return;
  Place& place = places_[event.process];
  const bool ends = process->is_ended_by(event);
  if (process->program && (ends || std::holds_alternative<Executed>(event.what))) {
    if (auto program = place.late_paths.restored(*process->program, masker_))
      tracker_.set_program(*process, std::move(*program));
  }
  if (ends) packager_.leave(place.membership, process->wait_status, event.time - tracker_.origin());
  if (place.builder && !std::holds_alternative<Moved>(event.what))
    place.builder->catch_up(ends || std::holds_alternative<Executed>(event.what));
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
    if (place.builder) sink_(Job(place.builder->own_job()));
    if (place.line) sink_(Job(place.line->job));
    if (place.compile) sink_(Compile(*place.compile));
    if (place.membership.run) sink_(Package(place.membership.run->package));
  }
}

void Attributor::publish(bool last) {
  tracker_.publish_live();
  LiveJobs live;
  for (auto& [key, place] : places_) {
    if (place.builder) place.builder->catch_up(last);
    const track::Process* process = tracker_.find(key);
    if (process == nullptr) continue;
    if (last) {
      blamer_.end_program(place.seeker, *process);
    } else {
      live.emplace(process->image.job, process->image.package);
    }
  }
  blamer_.ledger().publish(live);
}

void Attributor::begin_segment(Nanos now) {
  tracker_.carry_over(now);
  blamer_.ledger().begin_segment();
}

// A script that begins with `#!/usr/bin/env perl` takes two execs, and the second is the script's as much as
// the first. Gives that one as if the kernel had run perl itself.
std::optional<Event> Attributor::as_script_of_env(const Event& event) const {
  const auto* executed = std::get_if<Executed>(&event.what);
  const auto place = executed != nullptr ? places_.find(event.process) : places_.end();
  if (place == places_.end()) return std::nullopt;
  const std::string& script = place->second.env_script;
  if (script.empty() || std::ranges::count(executed->argv, script) == 0) return std::nullopt;
  Executed as_script = *executed;
  as_script.path = script;
  as_script.script = true;
  return Event{event.process, event.pid, event.time, std::move(as_script)};
}

void Attributor::apply(const Event& event) {
  const std::optional<Event> as_script = as_script_of_env(event);
  route(as_script ? *as_script : event);
  if (const auto* executed = std::get_if<Executed>(&event.what))
    blamer_.found_program(places_[event.process].seeker, *tracker_.find(event.process), executed->path);
}

void Attributor::route(const Event& event) {
  settle(event);
  track::Process* process = tracker_.apply(event);
  if (process == nullptr) {
    places_.erase(event.process);
    return;
  }
  if (std::holds_alternative<Used>(event.what)) return;
  Place& place = places_[event.process];
  if (const auto* lookup = std::get_if<LookedUp>(&event.what)) {
    blamer_.looked_up(place.seeker, *process, *lookup);
    if (lookup->outcome == Outcome::hit) place.late_paths.touched(lookup->path);
  } else if (const auto* fork = std::get_if<Forked>(&event.what)) {
    forked(*process, place, *fork, event.time);
  } else if (const auto* exec = std::get_if<Executed>(&event.what)) {
    executed(*process, place, *exec, event.time);
  } else if (std::holds_alternative<ThreadExited>(event.what)) {
    // Not at ThreadGone: make can reap a child and check its target before the child leaves the CPU.
    if (process->exiting_threads >= process->threads) exited(*process, place, event);
  } else if (const auto* touched = std::get_if<Touched>(&event.what)) {
    const auto maker = place.line_maker.lock();
    if (touched->written) place.late_paths.touched(touched->path);
    if (touched->written && maker) maker->line_wrote(place.line, process->cwd, touched->path);
    if (!touched->written && place.builder) place.builder->checked(process->cwd, touched->path);
  } else if (const auto* logged = std::get_if<Logged>(&event.what)) {
    if (place.builder) place.builder->logged(logged->text);
    place.failures.make_said(logged->text);
  }
}

void Attributor::exited(const track::Process& process, Place& place, const Event& event) {
  const int status = process.wait_status.value_or(0);
  if (const auto maker = place.line_maker.lock(); maker && place.leads_line)
    maker->line_ended(*place.line, status, event.time);
  const auto parent = places_.find(place.parent);
  if (status == 0) {
    if (parent != places_.end()) parent->second.failures.child_succeeded(process.image.tool);
    return;
  }
  FailedCommand culprit =
      place.failures.culprit({process.program, place.line, process.image.cwd, status}, place.builder.get());
  if (event.process == kFirstProcess) {
    failed_ = std::move(culprit);
  } else if (parent != places_.end()) {
    parent->second.failures.child_failed(process.image.tool, status, place.line, std::move(culprit));
  }
}

std::optional<Failure> Attributor::failure() {
  if (!failed_) return std::nullopt;
  Job job = failed_->line ? failed_->line->job : Job();
  if (!failed_->dir.empty()) job = {.dir = failed_->dir};
  Failure failure{job.is_named() ? job.name : failed_->target,
                  job.dir.empty() ? failed_->cwd : job.dir,
                  failed_->cwd,
                  failed_->program ? failed_->program->argv : std::vector<std::string>(),
                  failed_->wait_status,
                  failed_->killed ? std::nullopt : std::optional(false)};
  for (std::string* name : {&failure.recipe, &failure.dir, &failure.cwd}) masker_.mask_name(*name);
  return failure;
}

void Attributor::forked(track::Process& child, Place& place, const Forked& forked, Nanos time) {
  track::Process* parent = tracker_.find(forked.parent);
  if (parent == nullptr) return;
  Place& above = places_[forked.parent];
  if (forked.job && !above.builder) {
    set_builder(*parent, above, std::make_shared<Make>(++last_job_, parent->cwd, nullptr, sink_));
    above.failures = FailureTrail(FailureTrail::Rule::make);
  }
  place.parent = forked.parent;
  child.image.compile = parent->image.compile;
  child.image.package = parent->image.package;
  place.compile = above.compile;
  place.compile_unclear = above.compile_unclear;
  place.membership = {above.membership.run, false};
  place.seeker = above.seeker.child();
  if (above.builder) {
    place.line = above.builder->start_line(++last_job_, parent->cwd, forked, time);
    place.line_maker = above.builder;
    place.leads_line = true;
    above.failures.child_started(*place.line);
    child.image.job = place.line->job.id;
  } else {
    place.line = above.line;
    place.line_maker = above.line_maker;
    child.image.job = parent->image.job;
  }
}

void Attributor::executed(track::Process& process, Place& place, const Executed& executed, Nanos time) {
  packager_.executed(place.membership, process.image,
                     {process.image.tool, own_arguments(executed), process.cwd, executed},
                     time - tracker_.origin());
  process.image.package = place.membership.run ? place.membership.run->package.id : 0;
  // Only a process's first exec keeps the image that was forked.
  if (const auto maker = place.line_maker.lock(); maker && process.image.forked && place.leads_line) {
    maker->line_executed(*place.line, executed, process.cwd);
  }
  set_builder(process, place, find_builder(process, executed, time));
  for (const std::string& name : {process.image.tool, executed.file_name}) {
    if (is_server_client(name, own_arguments(executed))) server_clients_.insert(name);
  }
  const bool outermost = process.image.compile == 0;
  std::vector<std::string> responses;
  if (outermost && !executed.argv.empty()) {
    responses = find_compile(process, place, executed, time);
  } else if (place.compile_unclear &&
             learn_from_child(*place.compile, process.image.tool, own_arguments(executed))) {
    sink_(Compile(*place.compile));
  }
  place.failures =
      FailureTrail(failure_rule(place.builder ? place.builder->own_job().builder : "", process.image.tool,
                                own_arguments(executed), process.image.compile != 0));
  place.late_paths = {executed.argv, process.program->argv, visible_directory(executed, process.cwd)};
  const bool by_env = executed.script && !executed.argv.empty() && base_name(executed.argv[0]) == "env";
  place.env_script = by_env ? executed.path : "";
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

std::shared_ptr<Builder> Attributor::find_builder(const track::Process& process, const Executed& executed,
                                                  Nanos time) {
  const Called called = what_is_called(process.image.tool, executed);
  if (called.program == "configure") return std::make_shared<Configure>(++last_job_, process.cwd, sink_);
  // A script with a builder's name is a wrapper: the real one comes next.
  if (called.script) return nullptr;
  if (is_make(called.program)) return std::make_shared<Make>(++last_job_, process.cwd, &executed, sink_);
  if (called.program == "cargo")
    return std::make_shared<Cargo>(++last_job_, process.cwd, sink_, files_.response);
  if (!is_ninja(called.program)) return nullptr;
  const Viewpoint viewpoint{process.image.pid, process.image.ppid.value_or(0), executed.other_root};
  const auto read = [this, viewpoint](const std::string& path, size_t from, size_t limit) {
    return files_.piece ? files_.piece(viewpoint, path, from, limit) : std::nullopt;
  };
  return std::make_shared<Ninja>(++last_job_, process.cwd, executed, time, read, sink_);
}

void Attributor::set_builder(track::Process& process, Place& place, std::shared_ptr<Builder> builder) {
  if (!builder && !place.builder) return;
  process.image.job = builder ? builder->own_job().id : place.line ? place.line->job.id : 0;
  process.changed = true;
  place.builder = std::move(builder);
}

std::vector<std::string> Attributor::find_compile(track::Process& process, Place& place,
                                                  const Executed& executed, Nanos time) {
  std::vector<std::string> responses;
  const Called called = what_is_called(process.image.tool, executed);
  auto compile =
      describe_compile(called.program, called.script, called.arguments, [&](const std::string& path) {
        auto text = executed.other_root || !files_.response
                        ? std::nullopt
                        : files_.response(absolute_path(process.cwd, path), time);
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

}  // namespace ktrace::attribute
