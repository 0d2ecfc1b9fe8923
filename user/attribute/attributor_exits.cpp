// The part of Attributor that follows how processes end: failures and OOM kills.
#include <csignal>

#include <algorithm>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "attribute/attributor.h"

namespace ktrace::attribute {

void Attributor::note_oom_kill(const track::Process& victim, const ProcessContext& context, ProcessKey key) {
  constexpr int64_t kMostWarnings = 3;
  constexpr size_t kMostNames = 3;
  if (++oom_kills_ > kMostWarnings) return;
  const auto recipe_of = [](const ProcessContext& each) {
    const Job* job = each.command ? &each.command->job : each.output.job().get();
    return !each.builder && job != nullptr && job->is_named() && !job->is_builder() ? job : nullptr;
  };
  // Recipes that only wait for a builder are no news.
  std::set<const Job*> left_out = {nullptr, recipe_of(context)};
  for (const auto& [other, each] : contexts_) {
    if (each.builder && each.command) left_out.insert(&each.command->job);
  }
  std::vector<std::pair<int64_t, std::string>> others;
  for (const auto& [other, each] : contexts_) {
    const track::Process* process = tracker_.find(other);
    if (process == nullptr || !left_out.insert(recipe_of(each)).second) continue;
    others.emplace_back(-memory_.bytes_of({process->image.job, process->image.package}),
                        recipe_of(each)->name);
  }
  std::ranges::sort(others);
  Warning warning{Warning::Kind::oom_kill,
                  {victim.image.pid, memory_.bytes_of(key), memory_.total(), std::ssize(others)},
                  {victim.image.tool, recipe_of(context) != nullptr ? recipe_of(context)->name : ""}};
  for (auto& [bytes, name] : std::span(others).first(std::min(others.size(), kMostNames)))
    warning.words.push_back(std::move(name));
  for (std::string& word : warning.words) masker_.mask_name(word);
  oom_warnings_.push_back(std::move(warning));
}

void Attributor::on_exit(const track::Process& process, ProcessContext& context, const Event& event) {
  const int status = process.wait_status.value_or(0);
  if (const auto builder = context.command_builder.lock(); builder && context.leads_command)
    builder->command_ended(*context.command, status, event.time);
  if (context.leads_command) context.command->wait_status = status;
  if (process.image.oom_killed) note_oom_kill(process, context, event.process);
  const auto parent = contexts_.find(context.parent);
  if (status == 0) {
    if (parent != contexts_.end()) parent->second.failures.child_succeeded(process.image.tool);
    return;
  }
  const bool may_be_oom = status == SIGKILL && !std::get<ThreadExited>(event.what).oom;
  FailedCommand culprit = context.failures.culprit(
      {process.program, context.command, process.image.cwd, status,
       may_be_oom ? std::nullopt : std::optional(process.image.oom_killed), "", "", context.output.job()},
      context.builder.get());
  if (event.process == kFirstProcess) {
    failed_ = std::move(culprit);
  } else if (parent != contexts_.end()) {
    parent->second.failures.child_failed(process.image.tool, status, context.command, std::move(culprit));
  }
}

std::optional<Failure> Attributor::failure() {
  if (!failed_) return std::nullopt;
  Job job = failed_->command ? failed_->command->job : Job();
  if (failed_->loose_job && failed_->loose_job->is_loose()) job = *failed_->loose_job;
  if (!failed_->dir.empty()) job = {.dir = failed_->dir};
  Failure failure{job.is_named() ? job.name : failed_->target,
                  job.dir.empty() ? failed_->cwd : job.dir,
                  failed_->cwd,
                  failed_->program ? failed_->program->argv : std::vector<std::string>(),
                  failed_->wait_status,
                  failed_->oom};
  for (std::string* name : {&failure.recipe, &failure.dir, &failure.cwd}) masker_.mask_name(*name);
  return failure;
}

}  // namespace ktrace::attribute
