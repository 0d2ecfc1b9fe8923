#include "attribute/outputs/output_namer.h"

#include <algorithm>
#include <chrono>
#include <string>

#include "attribute/outputs/loose_command.h"
#include "attribute/outputs/main_output.h"
#include "base/path.h"
#include "base/text.h"
#include "model/programs.h"

namespace ktrace::attribute {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostOpenedFiles = 32, kMostEndedChildren = 256;
// What a wrapper, or a brief helper, may take in any case.
constexpr Nanos kLittleCpu = 25ms, kLittleTime = 200ms;
// A parent can reap a child, and end, before that child has left the CPU.
constexpr auto kLongestWaitForChildren = 500ms;

LooseRole loose_role_of(const OutputNamer::Exec& exec) {
  if (exec.compile != nullptr) return exec.compile->kind == "probe" ? LooseRole::probe : LooseRole::tool;
  if (has_word("go scons bazel", exec.call.program)) return LooseRole::builder;
  return has_word("linux-sandbox process-wrapper", exec.call.program) ? LooseRole::sandbox : LooseRole::tool;
}

// What a compiler's arguments say that it will write, if that can name it.
std::string declared_output(const Compile& compile, const std::string& cwd) {
  if (compile.kind == "probe" || compile.output.empty() || compile.output == "-") return "";
  const std::string path = absolute_path(cwd, compile.output);
  if (path == cwd || !is_stored_file(path) || (path.starts_with("/dev/") && !path.starts_with("/dev/shm/")))
    return "";
  return std::string(path_below(cwd, path));
}

void add_image_usage(LooseCommand& command, const Image& image) {
  command.cpu += image.counters.time(Counter::run_ns);
  command.wrote_bytes |= image.counters[Counter::written_bytes].value_or(1) > 0;
}

// The program that a person would say the command ran.
const std::string& working_tool(const LooseCommand& command) {
  const bool launches = command.role == LooseRole::sandbox || command.busiest_cpu * 2 > command.cpu;
  return launches && !command.busiest_tool.empty() ? command.busiest_tool : command.tool;
}

bool is_wrapper(const LooseCommand& command) {
  if (command.named_children != 1 || command.ran_script || command.running_children > 0) return false;
  const EndedChild& child = *command.named_child;
  return command.cpu <= std::max(kLittleCpu, child.cpu / 10) &&
         *command.end - command.start - child.life <= std::max(kLittleTime, child.life / 10);
}

// A row ends as its last target did, so a job that ended otherwise than the one with the name is only a step.
void share_name(const SharedName& name, const UnnamedJob& unnamed, const FactSink& sink) {
  Job job = name.job;
  job.parent = std::exchange(job.id, unnamed.id);
  if (unnamed.wait_status != name.wait_status) job.kind = JobKind::step;
  sink(std::move(job));
}

void share_name(const SharedName& name, EndedChild& child, const FactSink& sink) {
  for (const UnnamedJob& job : std::exchange(child.jobs, {})) share_name(name, job, sink);
  child.name = name;
}

// In `a | b | c >out`, all three make `out`. They can end in any order. A shell forks all of a pipeline
// itself, which tells it from a loop that reads the pipe and starts commands.
void name_pipeline(std::deque<EndedChild>& children, const FactSink& sink) {
  const auto feeds = [](const EndedChild& writer, const EndedChild& reader) {
    return writer.output != 0 && writer.output == reader.input_pipe && writer.forked_by == reader.forked_by;
  };
  EndedChild* reader = &children.back();
  if (!reader->name) {
    const auto named = std::ranges::find_if(
        children, [&](const EndedChild& each) { return each.name && feeds(*reader, each); });
    if (named == children.end()) return;
    reader = &*named;
  }
  for (std::vector<const EndedChild*> readers = {reader}; !readers.empty();) {
    const EndedChild& next = *readers.back();
    readers.pop_back();
    for (EndedChild& each : children) {
      if (each.name || !feeds(each, next)) continue;
      share_name(*next.name, each, sink);
      readers.push_back(&each);
    }
  }
}

}  // namespace

std::shared_ptr<const Job> OutputState::job() const {
  return command ? std::shared_ptr<const Job>(command, &command->job) : nullptr;
}

Id OutputState::outer_job() const { return command && command->parent ? command->parent->job.id : 0; }

OutputState OutputNamer::forked(const OutputState& parent, ProcessKey parent_key) {
  if (parent.command) parent.command->one_image = false;
  return {parent.command, false, parent_key};
}

void OutputNamer::program_replaced(const OutputState& state, const Image& image) {
  if (!state.command || image.job != state.command->job.id) return;
  add_image_usage(*state.command, image);
  state.command->one_image = false;
}

void OutputNamer::executed(OutputState& state, track::Process& process, const Exec& exec) {
  Image& image = process.image;
  const LooseCommand* before = state.leads ? state.command.get() : nullptr;
  const bool same_package = before != nullptr && before->package == image.package;
  // Bazel's script runs its client, which runs Java.
  if (same_package && before->role == LooseRole::builder) return;
  // A launcher, such as env, is part of the command. A script that ends with `exec` is not.
  const bool goes_on = same_package && !before->runs_others() && before->running_children == 0 &&
                       before->cpu <= kLittleCpu && loose_role_of(exec) != LooseRole::builder;
  const std::string output = exec.compile != nullptr ? declared_output(*exec.compile, process.cwd) : "";
  process.changed = true;
  if (!exec.sees_files && output.empty()) {
    if (state.leads) finish(state.command, exec.time);
    state = {};
    image.job = 0;
    return;
  }
  if (!goes_on) begin(state, process, exec);
  LooseCommand& command = *state.command;
  image.job = command.job.id;
  command.job.dir = process.cwd;
  command.tool = exec.call.program;
  command.role = loose_role_of(exec);
  if (command.role == LooseRole::builder) {
    command.job.builder = command.tool;
    command.job.slots = jobs_asked_for(exec.call.arguments);
    name(command, "(" + command.tool + ")", JobKind::builder, NamedBy::program);
  } else if (!output.empty()) {
    name(command, output, JobKind::target, NamedBy::output);
  }
}

void OutputNamer::begin(OutputState& state, const track::Process& process, const Exec& exec) {
  const std::shared_ptr<LooseCommand> opener = state.command;
  auto command = std::make_shared<LooseCommand>(LooseCommand{.job = {.id = ++last_job_},
                                                             .package = process.image.package,
                                                             .parent = state.leads ? opener->parent : opener,
                                                             .forked_by = state.forked_by,
                                                             .start = exec.time,
                                                             .one_image = process.image.forked,
                                                             .input_pipe = exec.executed.stdin_pipe,
                                                             .output = exec.executed.stdout_inode});
  if (LooseCommand* parent = command->parent.get()) {
    ++parent->running_children;
    command->job.parent = parent->role == LooseRole::builder ? parent->job.id : parent->job.parent;
  }
  if (opener && command->output != 0) {
    // A shell opens `>out` before the exec, and perhaps before the fork.
    const auto file = std::find_if(opener->opened.rbegin(), opener->opened.rend(),
                                   [&](const SharedFile& each) { return each->inode == command->output; });
    if (file != opener->opened.rend()) command->redirected = *file;
  }
  if (state.leads) {
    // What it opened last is for the program that replaces it.
    if (command->redirected) files_.forget(opener->job.id, opener->package, command->redirected->path);
    finish(opener, exec.time);
  }
  state.command = std::move(command);
  state.leads = true;
}

void OutputNamer::became_builder(OutputState& state, Nanos time) {
  if (!state.command) return;
  state.command->ran_script = true;
  if (state.leads) finish(state.command, time);
  state = {};
}

void OutputNamer::opened_for_writing(const OutputState& state, const SharedFile& file, Nanos time) {
  if (!state.command) return;
  LooseCommand& command = *state.command;
  if (command.opened.size() == kMostOpenedFiles) command.opened.pop_front();
  command.opened.push_back(file);
  command.first_write = command.first_write.value_or(time);
  command.last_write = time;
}

Id OutputNamer::memory_job(const OutputState& state, const Image& image, const MemoryHeld& held) {
  constexpr int64_t kLittleMemory = 2 << 20;
  const LooseCommand* command = state.command.get();
  if (command == nullptr || command->job.id != image.job) return image.job;
  const bool may_be_named = command->job.is_named() || command->first_write || command->redirected;
  return may_be_named || held.own_bytes > kLittleMemory ? image.job : 0;
}

void OutputNamer::ended(OutputState& state, track::Process& process, Nanos time) {
  if (!state.command) return;
  LooseCommand& command = *state.command;
  if (process.image.job == command.job.id) add_image_usage(command, process.image);
  if (!state.leads) return;
  command.wait_status = process.wait_status.value_or(0);
  if (absorb(command, process.image, time)) command.job.id = 0;
  finish(state.command, time);
}

// Most commands of a script are like `test` and `mkdir`. If nothing has yet been stored under the job of
// such a one, it becomes part of its parent's, and needs no sets of its own.
bool OutputNamer::absorb(LooseCommand& command, Image& image, Nanos time) {
  const LooseCommand* parent = command.parent.get();
  if (parent == nullptr || parent->settled || parent->package != command.package || !command.one_image ||
      command.job.is_named() || image.compile != 0 || (command.redirected && command.wrote_bytes) ||
      command.start <= published_ || command.cpu > kLittleCpu / 5 || time - command.start > kLittleTime ||
      !files_.outputs(command.job.id, command.package).paths.empty())
    return false;
  files_.merge(command.job.id, parent->job.id, command.package);
  blame_.merge(image, parent->job.id);
  image.job = parent->job.id;
  return true;
}

void OutputNamer::finish(const std::shared_ptr<LooseCommand>& command, Nanos time) {
  command->end = time;
  if (command->running_children > 0) return waiting_.push_back(command);
  settle(*command);
}

void OutputNamer::settle(LooseCommand& command) {
  // The last child to be settled may also settle the parent that waited for it, and so on.
  std::shared_ptr<LooseCommand> parent;
  for (LooseCommand* each = &command; each != nullptr;) {
    each->settled = true;
    if (each->role == LooseRole::builder) {
      each->ran_script = true;
    } else if (each->job.is_named()) {
      each->name = {each->job, each->wait_status};
    } else if (is_wrapper(*each)) {
      each->name = each->named_child->name;
      share_name(*each->name, {each->job.id, each->wait_status}, sink_);
      for (EndedChild& child : each->children) share_name(*each->name, child, sink_);
    } else if (!each->runs_others() && each->role == LooseRole::tool && each->job.id != 0) {
      name_from_files(*each);
    }
    // A builder's probes and tests must be in its part of the graph, since they take its job slots.
    const bool of_builder = each->parent && each->parent->role == LooseRole::builder;
    if (of_builder && !each->name && !each->runs_others() && each->job.id != 0) name_after_program(*each);
    if (each->parent) report_to_parent(*each);
    each->children.clear();
    each->opened.clear();
    parent = std::exchange(each->parent, nullptr);
    const bool was_waiting = parent && parent->end && !parent->settled && parent->running_children == 0;
    each = was_waiting ? parent.get() : nullptr;
  }
}

void OutputNamer::name_from_files(LooseCommand& command) {
  const FileLedger::Outputs outputs = files_.outputs(command.job.id, command.package);
  const std::string redirected = command.redirected && command.wrote_bytes ? command.redirected->path : "";
  MainOutput output = main_output(outputs.paths, redirected, command.job.dir);
  // Some of its files were passed on while it ran, so the rest prove nothing.
  if (command.first_write && *command.first_write < outputs.since) output = {MainOutput::Kind::scattered};
  if (output.kind == MainOutput::Kind::nothing) return;
  if (output.kind == MainOutput::Kind::scattered) return name_after_program(command);
  const bool by_stdout = output.path == redirected;
  if (by_stdout) {
    if (command.parent) files_.forget(command.parent->job.id, command.parent->package, redirected);
    files_.add_output(command.job.id, command.package, command.redirected, *command.end);
  }
  name(command, path_below(command.job.dir, output.path), JobKind::target, NamedBy::output);
  command.name = {command.job, command.wait_status};
  // In `echo >config.h; ./test`, the test has no part in config.h.
  for (EndedChild& child : command.children) {
    const bool captured = child.output != 0 && child.output != command.output;
    if (by_stdout || captured || !command.last_write || child.end < *command.last_write + kLittleCpu)
      share_name(*command.name, child, sink_);
  }
}

void OutputNamer::name_after_program(LooseCommand& command) const {
  name(command, "(" + working_tool(command) + ")", JobKind::step, NamedBy::program);
  command.name = {command.job, command.wait_status};
  for (EndedChild& child : command.children) share_name(*command.name, child, sink_);
}

void OutputNamer::name(LooseCommand& command, std::string_view text, JobKind kind, NamedBy named_by) const {
  command.job.name = text;
  command.job.kind = kind;
  command.job.named_by = named_by;
  sink_(Job(command.job));
}

void OutputNamer::report_to_parent(LooseCommand& command) const {
  LooseCommand& parent = *command.parent;
  --parent.running_children;
  if (parent.settled) return;
  EndedChild child{.name = command.name,
                   .forked_by = command.forked_by,
                   .input_pipe = command.input_pipe,
                   .output = command.output,
                   .end = *command.end,
                   .life = *command.end - command.start,
                   .cpu = command.cpu + (command.named_child ? command.named_child->cpu : Nanos())};
  if (command.name) {
    ++parent.named_children;
    parent.named_child = child;
  } else if (command.runs_others()) {
    parent.ran_script = true;
    return;
  } else {
    if (command.cpu > parent.busiest_cpu) {
      parent.busiest_tool = working_tool(command);
      parent.busiest_cpu = command.cpu;
    }
    parent.cpu += command.cpu;
    parent.wrote_bytes |= command.wrote_bytes;
    if (command.job.id != 0) child.jobs.push_back({command.job.id, command.wait_status});
    for (const EndedChild& helper : command.children)
      child.jobs.insert(child.jobs.end(), helper.jobs.begin(), helper.jobs.end());
    child.jobs.resize(std::min(child.jobs.size(), kMostEndedChildren));
  }
  const bool reads_sibling = command.input_pipe != 0 && command.input_pipe != parent.input_pipe;
  if (child.jobs.empty() && !reads_sibling) return;
  if (parent.children.size() == kMostEndedChildren) parent.children.pop_front();
  parent.children.push_back(std::move(child));
  name_pipeline(parent.children, sink_);
}

void OutputNamer::publish(LiveJobs& live, Nanos now, bool last) {
  published_ = now;
  for (const std::shared_ptr<LooseCommand>& command : waiting_) {
    if (!command->settled && (last || now - *command->end > kLongestWaitForChildren)) settle(*command);
  }
  std::erase_if(waiting_, [](const auto& command) { return command->settled; });
  for (const std::shared_ptr<LooseCommand>& command : waiting_)
    live.emplace(command->job.id, command->package);
}

void OutputNamer::repeat(const OutputState& state) const {
  if (state.command && state.command->job.is_named()) sink_(Job(state.command->job));
}

}  // namespace ktrace::attribute
