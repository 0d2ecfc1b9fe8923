#include "attribute/attributor.h"

#include <utility>

#include "attribute/builders/builder_types.h"
#include "attribute/program_call.h"
#include "base/path.h"
#include "base/text.h"
#include "model/programs.h"

namespace ktrace::attribute {
namespace {

// The directory from which ktrace can look up the process's paths. Empty if there is none.
std::string visible_directory(const Executed& executed, const std::string& cwd) {
  return executed.other_root ? "" : cwd;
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

// The steps that need the process as it was before this event.
void Attributor::before_event(const Event& event) {
  if (!std::holds_alternative<ChangedDirectory>(event.what) &&
      !std::holds_alternative<Executed>(event.what) && !std::holds_alternative<ThreadGone>(event.what))
    return;
  track::Process* process = tracker_.find(event.process);
  if (process == nullptr) return;
  ProcessContext& context = contexts_[event.process];
  const bool ends = process->is_ended_by(event);
  if (process->program && (ends || std::holds_alternative<Executed>(event.what))) {
    if (auto program = context.late_paths.restored(*process->program, masker_))
      tracker_.set_program(*process, std::move(*program));
  }
  if (ends) packager_.leave(context.membership, process->wait_status, event.time - tracker_.origin());
  if (context.builder && !std::holds_alternative<ChangedDirectory>(event.what))
    context.builder->resolve_names(ends || std::holds_alternative<Executed>(event.what));
  if (!blamer_.enabled()) return;
  if (ends || std::holds_alternative<Executed>(event.what)) {
    blamer_.end_program(context.lookups, *process);
  } else {
    blamer_.end_search(context.lookups, *process);
  }
}

void Attributor::repeat() {
  tracker_.repeat_programs();
  for (const auto& [key, context] : contexts_) {
    if (context.builder) sink_(Job(context.builder->own_job()));
    if (context.command) sink_(Job(context.command->job));
    if (context.compile) sink_(Compile(*context.compile));
    if (context.membership.run) sink_(Package(context.membership.run->package));
  }
}

void Attributor::publish(bool last) {
  tracker_.publish_live();
  LiveJobs live;
  for (auto& [key, context] : contexts_) {
    if (context.builder) context.builder->resolve_names(last);
    const track::Process* process = tracker_.find(key);
    if (process == nullptr) continue;
    if (last) {
      blamer_.end_program(context.lookups, *process);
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

// A script that begins with `#!/usr/bin/env perl` takes two execs, and both belong to the script.
// Gives the second exec as it would be if the script named perl directly.
std::optional<Event> Attributor::as_script_of_env(const Event& event) const {
  const auto* executed = std::get_if<Executed>(&event.what);
  const auto context = executed != nullptr ? contexts_.find(event.process) : contexts_.end();
  if (context == contexts_.end()) return std::nullopt;
  const std::string& script = context->second.env_script;
  if (script.empty() || std::ranges::count(executed->argv, script) == 0) return std::nullopt;
  Executed as_script = *executed;
  as_script.path = script;
  as_script.script = true;
  return Event{event.process, event.pid, event.time, std::move(as_script)};
}

void Attributor::apply(const Event& event) {
  const std::optional<Event> as_script = as_script_of_env(event);
  dispatch(as_script ? *as_script : event);
  if (const auto* executed = std::get_if<Executed>(&event.what))
    blamer_.found_program(contexts_[event.process].lookups, *tracker_.find(event.process), executed->path);
}

void Attributor::dispatch(const Event& event) {
  before_event(event);
  track::Process* process = tracker_.apply(event);
  if (process == nullptr) {
    contexts_.erase(event.process);
    return;
  }
  if (const auto* used = std::get_if<UsageDelta>(&event.what)) {
    if (used->windows)
      estimator_.add(process->image, *used, event.time - tracker_.origin(),
                     contexts_[event.process].membership.is_counted());
    return;
  }
  ProcessContext& context = contexts_[event.process];
  if (const auto* lookup = std::get_if<LookedUp>(&event.what)) {
    blamer_.looked_up(context.lookups, *process, *lookup);
    if (lookup->outcome == Outcome::hit) context.late_paths.touched(lookup->path);
  } else if (const auto* summed = std::get_if<LookupsSummed>(&event.what)) {
    blamer_.looked_up(context.lookups, *process, *summed);
    for (const auto& file : summed->files) context.late_paths.touched(file.step->path);
  } else if (const auto* fork = std::get_if<Forked>(&event.what)) {
    on_fork(*process, context, *fork, event.time);
  } else if (const auto* exec = std::get_if<Executed>(&event.what)) {
    on_exec(*process, context, *exec, event.time);
  } else if (std::holds_alternative<ThreadExited>(event.what)) {
    // Not at ThreadGone: make can reap a child and check its target before the child leaves the CPU.
    if (process->exiting_threads >= process->threads) on_exit(*process, context, event);
  } else if (const auto* touched = std::get_if<FileTouched>(&event.what)) {
    const auto builder = context.command_builder.lock();
    if (touched->written) context.late_paths.touched(touched->path);
    if (touched->written && builder) builder->command_wrote(context.command, process->cwd, touched->path);
    if (!touched->written && context.builder) context.builder->file_checked(process->cwd, touched->path);
  } else if (const auto* logged = std::get_if<Logged>(&event.what)) {
    if (context.builder) context.builder->logged(logged->text);
    context.failures.on_error_message(logged->text);
  }
}

void Attributor::on_exit(const track::Process& process, ProcessContext& context, const Event& event) {
  const int status = process.wait_status.value_or(0);
  if (const auto builder = context.command_builder.lock(); builder && context.leads_command)
    builder->command_ended(*context.command, status, event.time);
  const auto parent = contexts_.find(context.parent);
  if (status == 0) {
    if (parent != contexts_.end()) parent->second.failures.child_succeeded(process.image.tool);
    return;
  }
  FailedCommand culprit = context.failures.culprit(
      {process.program, context.command, process.image.cwd, status}, context.builder.get());
  if (event.process == kFirstProcess) {
    failed_ = std::move(culprit);
  } else if (parent != contexts_.end()) {
    parent->second.failures.child_failed(process.image.tool, status, context.command, std::move(culprit));
  }
}

std::optional<Failure> Attributor::failure() {
  if (!failed_) return std::nullopt;
  Job job = failed_->command ? failed_->command->job : Job();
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

void Attributor::on_fork(track::Process& child, ProcessContext& context, const Forked& forked, Nanos time) {
  track::Process* parent = tracker_.find(forked.parent);
  if (parent == nullptr) return;
  ProcessContext& parent_context = contexts_[forked.parent];
  if (forked.job && !parent_context.builder) {
    // The source has recognised a builder whose name did not give it away.
    const BuilderType& type = builder_type_of_named_forks();
    set_builder(*parent, parent_context, start_builder(type, *parent, nullptr, time));
    parent_context.failures = FailureTrail(type.failure_rule);
  }
  context.parent = forked.parent;
  child.image.compile = parent->image.compile;
  child.image.package = parent->image.package;
  context.compile = parent_context.compile;
  context.compile_unclear = parent_context.compile_unclear;
  context.membership = {parent_context.membership.run, false};
  context.lookups = parent_context.lookups.child();
  if (parent_context.builder) {
    context.command = parent_context.builder->start_command(++last_job_, parent->cwd, forked, time);
    context.command_builder = parent_context.builder;
    context.leads_command = true;
    parent_context.failures.child_started(*context.command);
    child.image.job = context.command->job.id;
  } else {
    context.command = parent_context.command;
    context.command_builder = parent_context.command_builder;
    child.image.job = parent->image.job;
  }
}

void Attributor::on_exec(track::Process& process, ProcessContext& context, const Executed& executed,
                         Nanos time) {
  packager_.executed(context.membership, process.image,
                     {process.image.tool, own_arguments(executed), process.cwd, executed},
                     time - tracker_.origin());
  process.image.package = context.membership.run ? context.membership.run->package.id : 0;
  // Only a process's first exec keeps the image that was forked.
  if (const auto builder = context.command_builder.lock();
      builder && process.image.forked && context.leads_command) {
    builder->command_executed(*context.command, executed, process.cwd);
  }
  set_builder(process, context, find_builder(process, executed, time));
  for (const std::string& name : {process.image.tool, executed.file_name}) {
    if (is_server_client(name, own_arguments(executed))) server_clients_.insert(name);
  }
  const bool outermost = process.image.compile == 0;
  std::vector<std::string> responses;
  if (outermost && !executed.argv.empty()) {
    responses = find_compile(process, context, executed, time);
  } else if (context.compile_unclear &&
             learn_from_child(*context.compile, process.image.tool, own_arguments(executed))) {
    sink_(Compile(*context.compile));
  }
  context.failures = FailureTrail(failure_rule(context.builder.get(), process.image.tool,
                                               own_arguments(executed), process.image.compile != 0));
  context.late_paths = {executed.argv, process.program->argv, visible_directory(executed, process.cwd)};
  const bool by_env = executed.script && !executed.argv.empty() && base_name(executed.argv[0]) == "env";
  context.env_script = by_env ? executed.path : "";
  if (!blamer_.enabled()) return;
  auto arguments = own_arguments(executed);
  if (!responses.empty()) {
    responses.insert(responses.begin(), arguments.begin(), arguments.end());
    arguments = responses;
  }
  const bool frontend = !arguments.empty() && arguments[0].starts_with("-cc1");
  const bool driver =
      process.image.compile != 0 && (outermost || (is_driver(process.image.tool) && !frontend));
  blamer_.executed(context.lookups, process, executed, arguments, driver);
}

std::shared_ptr<Builder> Attributor::find_builder(const track::Process& process, const Executed& executed,
                                                  Nanos time) {
  const ProgramCall call = program_call(process.image.tool, executed);
  const BuilderType* type = find_builder_type(call.program, call.script);
  return type != nullptr ? start_builder(*type, process, &executed, time) : nullptr;
}

std::shared_ptr<Builder> Attributor::start_builder(const BuilderType& type, const track::Process& process,
                                                   const Executed* executed, Nanos time) {
  const Viewpoint viewpoint{process.image.pid, process.image.ppid.value_or(0),
                            executed != nullptr && executed->other_root};
  return type.create({type, ++last_job_, process.cwd, executed, time, viewpoint, files_, sink_});
}

void Attributor::set_builder(track::Process& process, ProcessContext& context,
                             std::shared_ptr<Builder> builder) {
  if (!builder && !context.builder) return;
  process.image.job = builder ? builder->own_job().id : context.command ? context.command->job.id : 0;
  process.changed = true;
  context.builder = std::move(builder);
}

std::vector<std::string> Attributor::find_compile(track::Process& process, ProcessContext& context,
                                                  const Executed& executed, Nanos time) {
  std::vector<std::string> responses;
  const ProgramCall call = program_call(process.image.tool, executed);
  auto compile = describe_compile(call.program, call.script, call.arguments, [&](const std::string& path) {
    auto text = executed.other_root || !files_.response
                    ? std::nullopt
                    : files_.response(absolute_path(process.cwd, path), time);
    if (text) std::ranges::move(split_shell_line(*text), std::back_inserter(responses));
    return text;
  });
  if (!compile) return {};
  compile->id = process.image.compile = ++last_compile_;
  compile->job = process.image.job;
  context.compile = std::make_shared<Compile>(*compile);
  context.compile_unclear = compile->kind.empty();
  sink_(std::move(*compile));
  return responses;
}

}  // namespace ktrace::attribute
