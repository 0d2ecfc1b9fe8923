#include "attribute/builders/make.h"

#include <fmt/format.h>

#include "base/path.h"
#include "base/text.h"
#include "model/programs.h"

namespace ktrace::attribute {
namespace {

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

}  // namespace

// The level tells a make's own value from one that it inherited. The empty rule stops make from searching for
// a way to rebuild this file, and must not get the prerequisites that a makefile adds to every target. The
// last line hides the file from MAKEFILE_LIST.
std::string makefile_fragment(std::string_view path) {
  return fmt::format(
      "override export KTRACE_TARGET = $(if $(filter automatic,$(origin @)),$(MAKELEVEL):$@)\n"
      "{0}: .EXTRA_PREREQS :=\n"
      "{0}: ;\n"
      "MAKEFILE_LIST := $(filter-out {0},$(MAKEFILE_LIST))\n",
      path);
}

// Its directory at exit would not do: by then it has gone back to where it began.
Make::Make(Id own_job, const std::string& cwd, const Executed* executed, FactSink sink)
    : Builder(own_job, "make",
              executed != nullptr ? directory_asked_for(cwd, executed->argv, "BdeiknqrRsStw") : cwd,
              std::move(sink), JobKind::make),
      inherited_target_(executed != nullptr ? variable_of(*executed, kTargetVariable) : "") {
  if (executed == nullptr) return;
  set_slots(jobs_in_flags(*executed));
  set_slots(jobs_asked_for(executed->argv));
}

std::shared_ptr<Line> Make::start_line(Id id, const std::string& cwd, const Forked& forked, Nanos /*time*/) {
  settle_in(cwd);
  last_line_ = id;
  if (!forked.job) return new_line(id);
  if (forked.job->shell_function) return new_line(id, kShellRow, JobKind::shell_call);
  return new_line(id, as_automatic_variable(forked.job->target), JobKind::target);
}

void Make::line_executed(Line& line, const Executed& executed, const std::string& /*cwd*/) {
  set_slots(jobs_in_flags(executed));  // The makefile itself may have added a -j.
  if (line.job.is_named()) return;
  if (executed.stdout_captured) return name(line, kShellRow, JobKind::shell_call, NamedBy::inference);
  const std::string_view value = variable_of(executed, kTargetVariable);
  const size_t colon = value.find(':');
  if (colon != std::string::npos && colon + 1 < value.size() && value != inherited_target_) {
    name(line, value.substr(colon + 1), JobKind::target, NamedBy::fragment);
  }
}

void Make::line_wrote(const std::shared_ptr<Line>& line, const std::string& cwd, const std::string& path) {
  const uint64_t file = hash_text(absolute_path(cwd, path));
  if (checked_.contains(file)) last_writer_[file] = line;
}

void Make::checked(const std::string& cwd, const std::string& path) {
  settle_in(cwd);
  const uint64_t file = hash_text(absolute_path(cwd, path));
  const Id first_checked = checked_.try_emplace(file, last_line_).first->second;
  const auto writer = last_writer_.find(file);
  if (writer == last_writer_.end() || !writer->second->ended_after) return;
  Line& line = *writer->second;
  if (!line.job.is_named() && !may_precede_inferred(line)) {
    name(line, path, JobKind::target, NamedBy::inference);
    inferred_[line.job.id] = first_checked;
  }
  last_writer_.erase(writer);
}

// If a later line of the same recipe wrote the target, this one's file was only a side effect, as config.h is
// of a stamp. make checks a target before it starts any line of its recipe, which rules most later lines out.
bool Make::may_precede_inferred(const Line& line) const {
  return std::any_of(inferred_.upper_bound(line.ended_after.value_or(0)), inferred_.end(),
                     [&](const auto& later) { return later.second < line.job.id; });
}

}  // namespace ktrace::attribute
