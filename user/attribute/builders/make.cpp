// GNU make.
//
// A job's name comes from the first of these that gives one: make's own memory, read by the uprobes; the
// variable that the makefile fragment exports; inference. Inference names a command after a file that make
// checked, the command then wrote, and make checked again once the command had ended. A command that writes
// no target stays unnamed, since a wrong name is worse than none.
#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "attribute/builders/builder_types.h"
#include "attribute/builders/make_fragment.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/text.h"
#include "model/programs.h"

namespace ktrace::attribute {
namespace {

constexpr std::string_view kFlagsVariable = "MAKEFLAGS";

// For the target lib.a(member.o), $@ is lib.a.
std::string_view as_automatic_variable(std::string_view target) {
  const size_t open = target.find('(');
  const bool member =
      open != std::string_view::npos && open > 0 && target.ends_with(')') && open + 2 < target.size();
  return member ? target.substr(0, open) : target;
}

// The first word of MAKEFLAGS may go without its dash.
size_t jobs_in_flags(const Executed& executed) {
  std::vector<std::string> words = split_shell_line(variable_of(executed, kFlagsVariable));
  if (!words.empty() && !words[0].starts_with('-')) words[0].insert(0, 1, '-');
  return jobs_asked_for(words);
}

std::vector<std::string> make_variables(NameMethod names) {
  std::vector<std::string> variables = {std::string(kFlagsVariable)};
  if (names == NameMethod::automatic || names == NameMethod::fragment)
    variables.emplace_back(kTargetVariable);
  return variables;
}

class Make : public Builder {
 public:
  explicit Make(const BuilderStart& start);

  std::shared_ptr<RecipeCommand> start_command(Id id, const std::string& cwd, const Forked& forked,
                                               Nanos time) override;
  void command_executed(RecipeCommand& command, const Executed& executed, const std::string& cwd) override;
  void command_ended(RecipeCommand& command, int /*wait_status*/, Nanos /*time*/) override {
    command.ended_after = last_command_;
  }
  void command_wrote(const std::shared_ptr<RecipeCommand>& command, const std::string& cwd,
                     const std::string& path) override;
  void file_checked(const std::string& cwd, const std::string& path) override;
  void prerequisites_read(const PrerequisitesRead& read) override;
  void output_written(const RecipeCommand& command, std::string_view path) override;

 private:
  [[nodiscard]] bool may_precede_inferred(const RecipeCommand& command) const;

  void declare(RecipeCommand& command, const std::string& target);

  // Of the recipe that is about to start: the names from its target down to the last one that was read, the
  // prerequisites of each name, and its $?.
  std::vector<std::string> walk_;
  std::unordered_map<std::string, std::vector<std::string>, TextHash, std::equal_to<>> prerequisites_;
  std::vector<std::string> changed_;
  bool double_colon_ = false;
  std::unordered_set<uint64_t> declared_;  // The hashes of targets.
  std::string inherited_target_;
  Id last_command_ = 0;
  // These give the last command that had started when a file, or a command's target, was first checked.
  std::unordered_map<uint64_t, Id> checked_;
  std::map<Id, Id> inferred_;
  std::unordered_map<uint64_t, std::shared_ptr<RecipeCommand>> last_writer_;
};

// make's directory at its exit would be wrong: by then make has gone back to where it began.
Make::Make(const BuilderStart& start)
    : Builder(start, start.executed != nullptr
                         ? directory_asked_for(start.cwd, start.executed->argv, "BdeiknqrRsStw")
                         : start.cwd) {
  if (start.executed == nullptr) return;
  inherited_target_ = variable_of(*start.executed, kTargetVariable);
  set_slots(jobs_in_flags(*start.executed));
  set_slots(jobs_asked_for(start.executed->argv));
}

std::shared_ptr<RecipeCommand> Make::start_command(Id id, const std::string& cwd, const Forked& forked,
                                                   Nanos /*time*/) {
  set_directory(cwd);
  last_command_ = id;
  if (!forked.job) return new_command(id);
  if (forked.job->shell_function) return new_command(id, kShellRow, JobKind::shell_call);
  auto command = new_command(id, as_automatic_variable(forked.job->target), JobKind::target);
  declare(*command, forked.job->target);
  return command;
}

void Make::prerequisites_read(const PrerequisitesRead& read) {
  for (const auto& [depth, marked, name] : read.entries) {
    if (depth == 0) {
      prerequisites_.clear();
      changed_.clear();
      double_colon_ = marked;
    }
    if (static_cast<size_t>(depth) > walk_.size()) continue;  // Its parent was lost.
    walk_.resize(static_cast<size_t>(depth));
    if (depth > 0) prerequisites_[walk_.back()].push_back(name);
    if (marked && depth > 0) changed_.push_back(name);
    walk_.push_back(name);
  }
}

void Make::output_written(const RecipeCommand& command, std::string_view path) {
  const std::string_view name = path_below(command.job.dir, path);
  if (command.job.kind == JobKind::target && name != path) graph().also_made(name, command.job.id);
}

// Only a recipe's first line has been preceded by its prerequisites.
void Make::declare(RecipeCommand& command, const std::string& target) {
  if (walk_.empty() || walk_[0] != target) return;
  // The probes may have forgotten that they sent them for an earlier line.
  if (!declared_.insert(hash_bytes(target)).second && !double_colon_) return walk_.clear();
  graph().recipe_started(target, command.job.id, [this](std::string_view name) {
    const auto found = prerequisites_.find(name);
    return found != prerequisites_.end() ? std::span(found->second) : std::span<std::string>();
  });
  command.declares_all = true;
  for (const std::string& name : changed_)
    command.changed_inputs.push_back(absolute_path(command.job.dir, name));
  walk_.clear();
}

void Make::command_executed(RecipeCommand& command, const Executed& executed, const std::string& /*cwd*/) {
  set_slots(jobs_in_flags(executed));  // The makefile itself may have added a -j.
  if (command.job.is_named()) return;
  if (executed.stdout_captured) return name(command, kShellRow, JobKind::shell_call, NamedBy::inference);
  const std::string_view value = variable_of(executed, kTargetVariable);
  const size_t colon = value.find(':');
  if (colon != std::string::npos && colon + 1 < value.size() && value != inherited_target_) {
    name(command, value.substr(colon + 1), JobKind::target, NamedBy::fragment);
  }
}

void Make::command_wrote(const std::shared_ptr<RecipeCommand>& command, const std::string& cwd,
                         const std::string& path) {
  const uint64_t file = hash_text(absolute_path(cwd, path));
  if (checked_.contains(file)) last_writer_[file] = command;
}

void Make::file_checked(const std::string& cwd, const std::string& path) {
  set_directory(cwd);
  const uint64_t file = hash_text(absolute_path(cwd, path));
  const Id first_checked = checked_.try_emplace(file, last_command_).first->second;
  const auto writer = last_writer_.find(file);
  if (writer == last_writer_.end() || !writer->second->ended_after) return;
  RecipeCommand& command = *writer->second;
  if (!command.job.is_named() && !may_precede_inferred(command)) {
    name(command, path, JobKind::target, NamedBy::inference);
    inferred_[command.job.id] = first_checked;
  }
  last_writer_.erase(writer);
}

// If a later command of the same recipe wrote the target, this one's file was only a side effect, as config.h
// is of a stamp. make checks a target before it starts any command of its recipe, which rules most later
// commands out.
bool Make::may_precede_inferred(const RecipeCommand& command) const {
  return std::any_of(inferred_.upper_bound(command.ended_after.value_or(0)), inferred_.end(),
                     [&](const auto& later) { return later.second < command.job.id; });
}

}  // namespace

const BuilderType kMake = {
    .name = "make",
    .matches = is_make,
    .create = create_builder<Make>,
    .failure_rule = FailureRule::reported_child,
    .own_kind = JobKind::make,
    .takes_targets = true,
    .names_forks = true,
    .variables = make_variables,
};

}  // namespace ktrace::attribute
