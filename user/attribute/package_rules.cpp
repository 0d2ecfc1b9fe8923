#include "attribute/package_rules.h"

#include <re2/re2.h>

#include <utility>

namespace ktrace::attribute {
namespace {

using enum PackageRule::Subject;

constexpr size_t kMaxNameLength = 256;

re2::StringPiece piece(std::string_view text) { return {text.data(), text.size()}; }

// The package name that `rule` extracts from `text`, or empty if the rule does not match.
std::string name_from(const PackageRule& rule, std::string_view text) {
  std::string name;
  if (text.empty() || !RE2::PartialMatch(piece(text), *rule.pattern)) return name;
  RE2::Extract(piece(text), *rule.pattern, rule.name, &name);
  return name;
}

// The text of `sh -c` may end like a path, but it is the commands in it that build.
bool is_script(std::string_view option, std::string_view word) {
  return option.starts_with('-') && !option.starts_with("--") && option.ends_with('c') &&
         word.find_first_of(" \t\n") != std::string_view::npos;
}

// A program that is given several packages is not building any one of them.
std::string name_from_arguments(const PackageRule& rule, std::span<const std::string> arguments) {
  std::string only;
  std::string_view previous;
  for (const std::string& word : arguments) {
    const std::string_view option = std::exchange(previous, word);
    if (!word.ends_with(rule.ending) || is_script(option, word)) continue;
    const std::string name = name_from(rule, word);
    if (name.empty()) continue;
    if (!only.empty() && name != only) return "";
    only = name;
  }
  return only;
}

std::string name_by(const PackageRule& rule, const Invocation& invocation) {
  if (rule.program && !RE2::FullMatch(piece(invocation.program), *rule.program)) return "";
  switch (rule.subject) {
    case variable:
      return name_from(rule, variable_of(invocation.executed, rule.variable));
    case cwd:
      return name_from(rule, invocation.cwd);
    case cgroup:
      return name_from(rule, invocation.executed.cgroup);
    default:
      return name_from_arguments(rule, invocation.arguments);
  }
}

}  // namespace

std::optional<PackageRules::Match> PackageRules::match(const Invocation& invocation) const {
  for (size_t index = 0; index < rules_.size(); ++index) {
    if (const std::string name = name_by(rules_[index], invocation); !name.empty())
      return Match{name.substr(0, kMaxNameLength), index, rules_[index].subject};
  }
  return std::nullopt;
}

CaptureOptions PackageRules::with_required_capture(CaptureOptions options) const {
  for (const PackageRule& rule : rules_) {
    if (rule.subject == variable) options.variables.push_back(rule.variable);
    options.cgroups |= rule.subject == cgroup;
  }
  return options;
}

}  // namespace ktrace::attribute
