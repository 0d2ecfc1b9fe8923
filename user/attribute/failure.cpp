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
constexpr std::string_view kCleaners = "rm rmdir mv cat echo printf tee tail date";

// A shell gives 128 and the signal for a child that was killed.
bool passes_on(int child, int parent) {
  return parent == child ||
         (WIFSIGNALED(child) && WIFEXITED(parent) && WEXITSTATUS(parent) == 128 + WTERMSIG(child));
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

FailureTrail::Rule failure_rule(std::string_view builder, std::string_view tool,
                                std::span<const std::string> arguments, bool compiling) {
  using enum FailureTrail::Rule;
  if (builder == "make") return make;
  if (compiling || builder == "configure") return itself;
  if (!builder.empty()) return first_child;
  const std::string_view first = arguments.empty() ? std::string_view() : arguments[0];
  if (has_word("cmake meson", tool) && !has_word("--build -E compile install test", first)) return itself;
  const bool script = first.starts_with('-') && first.ends_with('c') && arguments.size() > 1;
  if (!script) return last_child;
  const std::string& text = arguments[1];
  const bool forgives = text.find("|| true") != text.npos || text.find("|| :") != text.npos;
  return ends_by_failing(text) ? itself : forgives ? same_status : last_child;
}

void FailureTrail::child_started(const Line& line) {
  if (rule_ != Rule::make) return;
  for (FailedChild& child : failed_) child.passed_over = true;
  // Another line of the same recipe: the error was ignored.
  if (line.job.is_named())
    std::erase_if(failed_, [&](const FailedChild& child) { return child.line->job.name == line.job.name; });
}

void FailureTrail::child_failed(std::string_view tool, int wait_status, std::shared_ptr<const Line> line,
                                FailedCommand culprit) {
  child_killed_ |= culprit.killed;
  if (rule_ == Rule::itself) return;
  if (follows_last_child()) {
    if (has_word(kProbes, tool)) return child_succeeded(tool);
    failed_.clear();
  } else if (!line || line->job.kind == JobKind::shell_call) {
    return;
  }
  if (failed_.size() == kMostFailedChildren) failed_.erase(failed_.begin() + kMostFailedChildren / 2);
  failed_.push_back({wait_status, std::move(line), std::move(culprit)});
}

void FailureTrail::child_succeeded(std::string_view tool) {
  if (follows_last_child() && !failed_.empty() && !has_word(kCleaners, tool))
    failed_.back().passed_over = true;
}

// make reaps a child before it speaks of it, so the child is among the latest. Under -O it also repeats what
// its sub-makes said, which matches no child.
void FailureTrail::make_said(std::string_view message) {
  if (rule_ != Rule::make || named_by_make_) return;
  const std::string_view target = target_in(message);
  make_spoke_ = true;
  if (target.empty()) return;
  // The message ends with the exit code, or with the name of a signal.
  const std::string_view line = message.substr(0, message.find('\n'));
  const auto code = parse_number(line.substr(line.rfind(' ') + 1));
  const auto is_meant = [&](const FailedChild& each) {
    const Job& job = each.line->job;
    const bool same_ending = WIFSIGNALED(each.wait_status) || code == WEXITSTATUS(each.wait_status);
    return same_ending && (job.name == target || !job.is_named());
  };
  const auto child = std::find_if(failed_.rbegin(), failed_.rend(), is_meant);
  if (child == failed_.rend()) {
    if (childless_target_.empty()) childless_target_ = target;
    return;
  }
  named_by_make_ = *child;
  if (child->culprit.line == child->line && child->culprit.target.empty())
    named_by_make_->culprit.target = target;
}

const FailureTrail::FailedChild* FailureTrail::explanation(int wait_status) const {
  if (named_by_make_) return &*named_by_make_;
  if (failed_.empty() || make_spoke_) return nullptr;
  if (follows_last_child()) {
    // dpkg-buildpackage and the like turn a builder's status into one of their own.
    const FailedChild& child = failed_.back();
    const bool same = passes_on(child.wait_status, wait_status);
    const bool builder = child.culprit.line != child.line || !child.culprit.target.empty();
    if (child.passed_over) return same && builder ? &child : nullptr;
    return same || (builder && rule_ == Rule::last_child) ? &child : nullptr;
  }
  // This source does not hear make. Without -k, make starts nothing after an error that counts.
  const auto fatal = std::ranges::find(failed_, false, &FailedChild::passed_over);
  return fatal != failed_.end() ? &*fatal : &failed_.front();
}

FailedCommand FailureTrail::culprit(FailedCommand self, const Builder* builder) const {
  const FailedChild* child = WIFSIGNALED(self.wait_status) ? nullptr : explanation(self.wait_status);
  if (child != nullptr) return child->culprit;
  if (builder != nullptr && !childless_target_.empty()) {
    self.target = childless_target_;
    self.dir = builder->own_job().dir;
  }
  self.killed = child_killed_ || (WIFSIGNALED(self.wait_status) && WTERMSIG(self.wait_status) == SIGKILL);
  return self;
}

}  // namespace ktrace::attribute
