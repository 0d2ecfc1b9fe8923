#include "attribute/attributor.h"

#include <utility>

#include "attribute/builders/builder_types.h"
#include "attribute/compilers/go_and_java.h"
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
                       Masker& masker, FileScope file_scope)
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
      files_(std::move(files)),
      file_scope_(file_scope) {}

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
  if (ends || std::holds_alternative<Executed>(event.what))
    memory_.released(event.process, event.time - tracker_.origin());
  if (const auto user = ends ? file_user(*process, context, event.time) : std::nullopt)
    file_ledger_.settle(*user);
  if (ends) packager_.leave(context.membership, process->wait_status, event.time - tracker_.origin());
  if (context.builder && !std::holds_alternative<ChangedDirectory>(event.what))
    context.builder->resolve_names(ends || std::holds_alternative<Executed>(event.what));
  if (blamer_.enabled() && (ends || std::holds_alternative<Executed>(event.what))) {
    blamer_.end_program(context.lookups, *process);
  } else if (blamer_.enabled()) {
    blamer_.end_search(context.lookups, *process);
  }
  if (ends) output_namer_.ended(context.output, *process, event.time);
  if (std::holds_alternative<Executed>(event.what) && process->image.execed)
    OutputNamer::program_replaced(context.output, process->image);
}

void Attributor::repeat() {
  tracker_.repeat_programs();
  file_ledger_.repeat_jobs();
  for (const auto& [key, context] : contexts_) {
    if (context.builder) sink_(Job(context.builder->own_job()));
    if (context.command) sink_(Job(context.command->job));
    output_namer_.repeat(context.output);
    if (context.compile) sink_(Compile(*context.compile));
    if (context.membership.run) sink_(Package(context.membership.run->package));
  }
}

void Attributor::publish(Nanos now, bool last) {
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
  output_namer_.publish(live, now, last);
  blamer_.ledger().publish(live);
  file_ledger_.publish(live, now, last);
  memory_.publish(now - tracker_.origin(), last);
}

void Attributor::begin_segment(Nanos now) {
  tracker_.carry_over(now);
  blamer_.ledger().begin_segment();
  memory_.begin_segment(now - tracker_.origin());
  oom_kills_ = 0;
  oom_warnings_.clear();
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
    if (!fork->earlier && tracker_.find(fork->parent) != nullptr) memory_.forked(fork->parent, event.process);
    on_fork(*process, context, *fork, event.time);
  } else if (const auto* exec = std::get_if<Executed>(&event.what)) {
    on_exec(*process, context, *exec, event.time);
  } else if (std::holds_alternative<ThreadExited>(event.what)) {
    // Not at ThreadGone: make can reap a child and check its target before the child leaves the CPU.
    if (process->exiting_threads >= process->threads) on_exit(*process, context, event);
  } else if (const auto* touched = std::get_if<FileTouched>(&event.what)) {
    on_file_touched(*process, context, *touched, event.time);
  } else if (const auto* held = std::get_if<MemoryHeld>(&event.what)) {
    const Id job = OutputNamer::memory_job(context.output, process->image, *held);
    memory_.holds(event.process, {job, process->image.package}, *held, event.time - tracker_.origin());
  } else if (const auto* files = std::get_if<FilesUsed>(&event.what)) {
    if (const auto user = file_user(*process, context, event.time)) file_ledger_.used(*user, *files);
    for (const FilesUsed::Use& use : files->uses) {
      if (use.how != FilesUsed::How::written) continue;
      note_output(context, use.file->path);
      OutputNamer::opened_for_writing(context.output, use.file, event.time);
    }
  } else if (const auto* changed = std::get_if<NameChanged>(&event.what)) {
    if (const auto user = file_user(*process, context, event.time))
      file_ledger_.name_changed(*user, *changed);
    if (changed->change == NameChanged::Change::created)
      note_output(context, absolute_path(changed->base.value_or(process->cwd), changed->path));
  } else if (const auto* read = std::get_if<PrerequisitesRead>(&event.what)) {
    if (context.builder) context.builder->prerequisites_read(*read);
  } else if (const auto* logged = std::get_if<Logged>(&event.what)) {
    if (context.builder) context.builder->logged(logged->text);
    context.failures.on_error_message(logged->text);
  }
}

void Attributor::on_file_touched(const track::Process& process, ProcessContext& context,
                                 const FileTouched& touched, Nanos time) {
  if (touched.written) {
    context.late_paths.touched(touched.path);
    if (const auto builder = context.command_builder.lock())
      builder->command_wrote(context.command, process.cwd, touched.path);
  } else if (context.builder) {
    context.builder->file_checked(process.cwd, touched.path);
    if (file_scope_ != FileScope::none)
      context.builder->checks().add(absolute_path(process.cwd, touched.path), touched, time);
  }
}

void Attributor::note_output(const ProcessContext& context, std::string_view path) {
  if (const auto builder = context.command_builder.lock()) builder->output_written(*context.command, path);
}

bool Attributor::records_files(Id job, Id package) const {
  return file_scope_ == FileScope::all || (file_scope_ == FileScope::builds && (job != 0 || package != 0));
}

std::optional<FileUser> Attributor::file_user(const track::Process& process, ProcessContext& context,
                                              Nanos time) const {
  const Image& image = process.image;
  if (!records_files(image.job, image.package)) return std::nullopt;
  const bool own = context.command && context.command->job.id == image.job;
  return FileUser{process, own ? context.command : nullptr, context.files, time, context.output.outer_job()};
}

void Attributor::on_fork(track::Process& child, ProcessContext& context, const Forked& forked, Nanos time) {
  track::Process* parent = tracker_.find(forked.parent);
  if (parent == nullptr) return;
  ProcessContext& parent_context = contexts_[forked.parent];
  if (forked.job && !parent_context.builder) {
    // The source has recognised a builder whose name did not give it away.
    const BuilderType& type = builder_type_of_named_forks();
    set_builder(*parent, parent_context, start_builder(type, *parent, parent_context, nullptr, time), time);
    parent_context.failures = FailureTrail(type.failure_rule);
  }
  context.parent = forked.parent;
  context.output = OutputNamer::forked(parent_context.output, forked.parent);
  child.image.compile = parent->image.compile;
  child.image.package = parent->image.package;
  context.compile = parent_context.compile;
  context.compile_unclear = parent_context.compile_unclear;
  context.membership = {parent_context.membership.run, false};
  context.lookups = parent_context.lookups.child();
  context.files.other_root = parent_context.files.other_root;
  if (parent_context.builder) {
    context.command = parent_context.builder->start_command(++last_job_, parent->cwd, forked, time);
    context.command->start = time;
    parent_context.builder->checks().command_started();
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
  context.files.other_root = executed.other_root;
  if (const auto user = process.image.forked ? file_user(process, context, time) : std::nullopt)
    file_ledger_.settle(*user);
  set_builder(process, context, find_builder(process, context, executed, time), time);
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
  if (outermost && !context.builder && !context.command) {
    output_namer_.executed(context.output, process,
                           {executed, program_call(process.image.tool, executed), context.compile.get(),
                            records_files(0, process.image.package), time});
  }
  if (outermost && context.compile) {
    context.compile->job = process.image.job;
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

std::shared_ptr<Builder> Attributor::find_builder(const track::Process& process,
                                                  const ProcessContext& context, const Executed& executed,
                                                  Nanos time) {
  const ProgramCall call = program_call(process.image.tool, executed);
  const BuilderType* type = find_builder_type(call.program, call.script);
  return type != nullptr ? start_builder(*type, process, context, &executed, time) : nullptr;
}

std::shared_ptr<Builder> Attributor::start_builder(const BuilderType& type, const track::Process& process,
                                                   const ProcessContext& context, const Executed* executed,
                                                   Nanos time) {
  const Viewpoint viewpoint{process.image.pid, process.image.ppid.value_or(0),
                            executed != nullptr && executed->other_root};
  return type.create({type, ++last_job_, context.command ? context.command->job.id : 0, process.cwd, executed,
                      time, viewpoint, files_, sink_});
}

void Attributor::set_builder(track::Process& process, ProcessContext& context,
                             std::shared_ptr<Builder> builder, Nanos time) {
  if (!builder && !context.builder) return;
  if (builder) output_namer_.became_builder(context.output, time);
  process.image.job = builder ? builder->own_job().id : context.command ? context.command->job.id : 0;
  process.changed = true;
  context.builder = std::move(builder);
}

std::vector<std::string> Attributor::find_compile(track::Process& process, ProcessContext& context,
                                                  const Executed& executed, Nanos time) {
  std::vector<std::string> responses;
  const ProgramCall call = program_call(process.image.tool, executed);
  const ResponseReader read_response = [&](const std::string& path) {
    auto text = executed.other_root || !files_.response
                    ? std::nullopt
                    : files_.response(absolute_path(process.cwd, path), time);
    if (text) std::ranges::move(split_shell_line(*text), std::back_inserter(responses));
    return text;
  };
  auto compile = describe_go_tool(executed.path, call.arguments, read_response);
  if (!compile) compile = describe_compile(call.program, call.script, call.arguments, read_response);
  if (!compile) return {};
  compile->id = process.image.compile = ++last_compile_;
  context.compile = std::make_shared<Compile>(*compile);
  context.compile_unclear = compile->kind.empty();
  return responses;
}

}  // namespace ktrace::attribute
