#include "trial/variant.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace ktrace::trial {
namespace {

bool is_assignment(std::string_view word) {
  const size_t end =
      word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
  return end != word.npos && end > 0 && word[end] == '=' && (word[0] < '0' || word[0] > '9');
}

// What stands between the items of a variable that holds a list. Empty for any other variable.
std::string_view separator_in(std::string_view name) {
  return name == "GLIBC_TUNABLES" ? ":" : has_word("MAKEFLAGS LDFLAGS RUSTFLAGS", name) ? " " : "";
}

void remove_jobs_option(std::vector<std::string>& argv) {
  // cmake hands what follows -- to the builder.
  const bool hands_on = std::ranges::count(argv, "--build") > 0;
  for (auto word = argv.begin() + 1; word != argv.end() && (hands_on || *word != "--");) {
    const bool bare = has_word("-j --jobs --parallel", *word);
    const bool joined =
        word->starts_with("--jobs=") || (word->starts_with("-j") && parse_number(word->substr(2)));
    const bool has_operand = bare && word + 1 != argv.end() && parse_number(word[1]);
    word = bare || joined ? argv.erase(word, word + (has_operand ? 2 : 1)) : word + 1;
  }
}

Variant variant_of_trial(const std::vector<std::string>& command, const Trial& trial) {
  Variant variant{.name = text_of(trial), .variables = {}, .argv = command, .line = {}, .trial = trial};
  if (std::ranges::any_of(trial.arguments, [](const std::string& word) { return word.starts_with("-j"); }))
    remove_jobs_option(variant.argv);
  std::vector<std::string>& argv = variant.argv;
  argv.insert(std::ranges::find(argv, "--"), trial.arguments.begin(), trial.arguments.end());
  argv.insert(argv.begin(), trial.wrapper.begin(), trial.wrapper.end());
  std::map<std::string, std::string> values;
  for (const std::string& variable : trial.variables) {
    const std::string name = variable.substr(0, variable.find('='));
    std::string& value = values[name];
    value += (value.empty() ? "" : std::string(separator_in(name))) + variable.substr(name.size() + 1);
  }
  for (const auto& [name, value] : values) {
    const std::string_view separator = separator_in(name);
    const char* inherited = separator.empty() ? nullptr : std::getenv(name.c_str());
    const bool extends = inherited != nullptr && *inherited != '\0';
    variant.variables.push_back(extends ? fmt::format("{}={}{}{}", name, inherited, separator, value)
                                        : fmt::format("{}={}", name, value));
    variant.line += fmt::format("{}={}{} ", name, extends ? fmt::format("\"${}{}\"", name, separator) : "",
                                shell_word(value));
  }
  variant.line += shell_line(argv);
  return variant;
}

}  // namespace

Variant plain_variant(const std::vector<std::string>& command) {
  return {"(plain)", {}, command, shell_line(command)};
}

Variant variant_with_variable(const std::vector<std::string>& command, const std::string& variable) {
  if (!is_assignment(variable))
    throw Error("--env takes NAME=VALUE, and " + variable + " is not that", "give it as in --env LC_ALL=C");
  if (sets_variable(command, variable))
    throw Error("--env " + variable + " would do nothing, since the command sets that variable itself",
                "give the whole changed command to --with");
  return {variable, {variable}, command, shell_assignment(variable) + " " + shell_line(command)};
}

Variant variant_of_line(const std::string& line) {
  std::vector<std::string> words = split_shell_line(line);
  const auto program = std::ranges::find_if_not(words, is_assignment);
  if (program == words.end())
    throw Error("--with takes a whole command, and '" + line + "' has none",
                "for a variable alone, use --env");
  const bool needs_shell =
      line.find_first_of("|&;<>()$`*?[#~!{\n") != line.npos || find_program(*program).error != 0;
  if (needs_shell) return {line, {}, {"/bin/sh", "-c", line}, line};
  if (split_shell_line(line + " .").size() == words.size())
    throw Error("--with " + shell_word(line) + " ends inside a quotation", "close the quote");
  return {line, {words.begin(), program}, {program, words.end()}, line};
}

// What too many jobs cost cannot be measured in one run, so a finding about the wall time gets its trial even
// if it does not seem worth fixing.
std::vector<Variant> variants_of_findings(const std::vector<std::string>& command, const Findings& findings) {
  std::vector<Variant> variants;
  for (const Finding& finding : findings.list) {
    if (!finding.trial || (!finding.worth_fixing && finding.clock != Clock::wall)) continue;
    Variant& variant = variants.emplace_back(variant_of_trial(command, *finding.trial));
    variant.findings = {std::string(finding.name)};
    variant.saving_max_s = finding.saving_max_s;
  }
  return variants;
}

Variant combined_variant(const std::vector<std::string>& command, const std::vector<const Variant*>& parts) {
  Trial trial;
  for (const Variant* part : parts) trial += part->trial;
  Variant variant = variant_of_trial(command, trial);
  for (const Variant* part : parts) {
    variant.findings.insert(variant.findings.end(), part->findings.begin(), part->findings.end());
    variant.saving_max_s = variant.saving_max_s.value_or(0) + part->saving_max_s.value_or(0);
  }
  return variant;
}

}  // namespace ktrace::trial
