#include "attribute/failure.h"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "base/text.h"

namespace ktrace::attribute {
namespace {

constexpr size_t kMostFailedChildren = 256;

// Scripts run these to ask a question, so a failure is an answer.
constexpr std::string_view kProbes = "test [ grep egrep fgrep cmp diff which expr";
// Scripts run these after a failure, before they pass it on.
constexpr std::string_view kCleanupTools = "rm rmdir mv cat echo printf tee tail date";

// A shell gives 128 and the signal for a child that was killed.
bool passes_on(int child, int parent) {
  return parent == child ||
         (WIFSIGNALED(child) && WIFEXITED(parent) && WEXITSTATUS(parent) == 128 + WTERMSIG(child));
}

std::optional<bool> either(std::optional<bool> one, std::optional<bool> other) {
  if (one == true || other == true) return true;
  return one && other ? std::optional(false) : std::nullopt;
}

// As `cc probe.c || true; exit 1` does, whatever came before.
bool ends_by_failing(std::string_view script) {
  const size_t separator = script.find_last_of(";\n");
  const std::vector<std::string> words = split_shell_line(script.substr(separator + 1));
  return separator != script.npos && !words.empty() &&
         (words[0] == "false" || (words[0] == "exit" && words.size() == 2 && parse_number(words[1])));
}

// Of "make: *** [Makefile:3: a.o] Error 1", or "*** [a.o] Error 1" before make 4.2. Empty if the error is
// make's own, such as "*** No rule to make target".
std::string_view target_in(std::string_view message) {
  constexpr std::string_view kStart = "*** [";
  message = message.substr(0, message.find('\n'));
  const size_t start = message.find(kStart), end = message.rfind("] ");
  if (start == message.npos || end == message.npos || end < start + kStart.size()) return {};
  const std::string_view inside = message.substr(start + kStart.size(), end - start - kStart.size());
  const size_t location = inside.find(": ");
  return location == inside.npos ? inside : inside.substr(location + 2);
}

}  // namespace

FailureRule failure_rule(const Builder* builder, std::string_view tool,
                         std::span<const std::string> arguments, bool compiling) {
  using enum FailureRule;
  // A builder that a compiler runs, as gcc does for LTO, is a detail of the compile unless it reports a
  // child.
  if (builder != nullptr && (!compiling || builder->type().failure_rule == reported_child))
    return builder->type().failure_rule;
  if (compiling) return itself;
  const std::string_view first = arguments.empty() ? std::string_view() : arguments[0];
  if (has_word("cmake meson", tool) && !has_word("--build -E compile install test", first)) return itself;
  const bool script = first.starts_with('-') && first.ends_with('c') && arguments.size() > 1;
  if (!script) return last_child;
  const std::string& text = arguments[1];
  const bool ignores_failures = text.find("|| true") != text.npos || text.find("|| :") != text.npos;
  return ends_by_failing(text) ? itself : ignores_failures ? same_status : last_child;
}

void FailureTrail::child_started(const RecipeCommand& command) {
  if (rule_ != FailureRule::reported_child) return;
  for (FailedChild& child : failed_) child.parent_went_on = true;
  // Another command of the same recipe: the error was ignored.
  if (command.job.is_named())
    std::erase_if(failed_,
                  [&](const FailedChild& child) { return child.command->job.name == command.job.name; });
}

void FailureTrail::child_failed(std::string_view tool, int wait_status,
                                std::shared_ptr<const RecipeCommand> command, FailedCommand culprit) {
  child_oom_ = either(child_oom_, culprit.oom);
  if (rule_ == FailureRule::itself) return;
  if (follows_last_child()) {
    if (has_word(kProbes, tool)) return child_succeeded(tool);
    failed_.clear();
  } else if (!command || command->job.kind == JobKind::shell_call) {
    return;
  }
  if (failed_.size() == kMostFailedChildren) failed_.erase(failed_.begin() + kMostFailedChildren / 2);
  failed_.push_back({wait_status, std::move(command), std::move(culprit)});
}

void FailureTrail::child_succeeded(std::string_view tool) {
  if (follows_last_child() && !failed_.empty() && !has_word(kCleanupTools, tool))
    failed_.back().parent_went_on = true;
}

// make reaps a child before it reports it, so the child is among the latest. Under -O it also repeats its
// sub-makes' messages, which match no child.
void FailureTrail::on_error_message(std::string_view message) {
  if (rule_ != FailureRule::reported_child || named_in_message_) return;
  const std::string_view target = target_in(message);
  message_seen_ = true;
  if (target.empty()) return;
  // The message ends with the exit code, or with the name of a signal.
  const std::string_view first_line = message.substr(0, message.find('\n'));
  const auto code = parse_number(first_line.substr(first_line.rfind(' ') + 1));
  const auto fits_message = [&](const FailedChild& each) {
    const Job& job = each.command->job;
    const bool same_ending = WIFSIGNALED(each.wait_status) || code == WEXITSTATUS(each.wait_status);
    return same_ending && (job.name == target || !job.is_named());
  };
  const auto child = std::find_if(failed_.rbegin(), failed_.rend(), fits_message);
  if (child == failed_.rend()) {
    if (childless_target_.empty()) childless_target_ = target;
    return;
  }
  named_in_message_ = *child;
  if (child->culprit.command == child->command && child->culprit.target.empty())
    named_in_message_->culprit.target = target;
}

const FailureTrail::FailedChild* FailureTrail::explanation(int wait_status) const {
  if (named_in_message_) return &*named_in_message_;
  if (failed_.empty() || message_seen_) return nullptr;
  if (follows_last_child()) {
    // dpkg-buildpackage and the like turn a builder's status into one of their own.
    const FailedChild& child = failed_.back();
    const bool same = passes_on(child.wait_status, wait_status);
    const bool builder = child.culprit.command != child.command || !child.culprit.target.empty();
    if (child.parent_went_on) return same && builder ? &child : nullptr;
    return same || (builder && rule_ == FailureRule::last_child) ? &child : nullptr;
  }
  // This source does not report make's messages. Without -k, make starts nothing after an error that counts.
  const auto fatal = std::ranges::find(failed_, false, &FailedChild::parent_went_on);
  return fatal != failed_.end() ? &*fatal : &failed_.front();
}

FailedCommand FailureTrail::culprit(FailedCommand self, const Builder* builder) const {
  const FailedChild* child = WIFSIGNALED(self.wait_status) ? nullptr : explanation(self.wait_status);
  if (child != nullptr) return child->culprit;
  if (builder != nullptr && !childless_target_.empty()) {
    self.target = childless_target_;
    self.dir = builder->own_job().dir;
  }
  self.oom = either(self.oom, child_oom_);
  return self;
}

}  // namespace ktrace::attribute
