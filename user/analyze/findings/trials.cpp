#include "analyze/findings/trials.h"

#include <algorithm>

#include "base/files.h"
#include "base/path.h"
#include "base/text.h"
#include "model/programs.h"

namespace ktrace::analyze {
namespace {

bool ran_make(const BuildProfile& build) {
  return std::ranges::any_of(build.builders,
                             [](const BuilderUse& each) { return each.job->kind == JobKind::make; });
}

std::string_view subcommand_of(const BuildProfile& build) {
  return build.command.size() > 1 ? std::string_view(build.command[1]) : "";
}

// The builder's name, and the options that say which build is meant.
std::vector<std::string> same_build(const std::vector<std::string>& command) {
  std::vector<std::string> words = {command[0]};
  for (size_t at = 1; at < command.size(); ++at) {
    const std::string& word = command[at];
    const bool has_operand = has_word("-C -f --directory --file --manifest-path --build", word);
    const bool is_setting = !word.starts_with('-') && word.find('=') != word.npos;
    if (!has_operand && !is_setting && !word.starts_with("-C") && !word.starts_with("-f") &&
        !word.starts_with("--directory="))
      continue;
    words.push_back(word);
    if (has_operand && at + 1 < command.size()) words.push_back(command[++at]);
  }
  return words;
}

}  // namespace

std::string_view program_of(const BuildProfile& build) {
  return build.command.empty() ? "" : base_name(build.command[0]);
}

bool is_installed(const std::string& program) { return find_program(program).error == 0; }

std::optional<Trial> make_trial(const BuildProfile& build, const std::string& word) {
  if (is_make(program_of(build))) return Trial{.arguments = {word}};
  if (!ran_make(build) || program_of(build) == "configure") return std::nullopt;
  return Trial{.variables = {"MAKEFLAGS=" + word}};
}

std::optional<Trial> jobs_trial(const BuildProfile& build, size_t jobs) {
  const std::string option = "-j" + std::to_string(jobs);
  const std::string_view program = program_of(build), subcommand = subcommand_of(build);
  if (checks_files(program) || (program == "cmake" && subcommand == "--build") ||
      (program == "meson" && subcommand == "compile"))
    return Trial{.arguments = {option}};
  // MAKEFLAGS gives way to a -j on make's own command line.
  const bool has_own =
      std::ranges::any_of(build.builders, [](const BuilderUse& each) { return each.job->slots > 0; });
  return has_own ? std::nullopt : make_trial(build, option);
}

bool is_overridden(const BuildProfile& build, const Trial& trial) {
  return std::ranges::any_of(trial.variables, [&](const std::string& variable) {
    return sets_variable(build.launcher, variable) || sets_variable(build.command, variable);
  });
}

std::optional<Trial> wrapper_trial(std::vector<std::string> words) {
  return is_installed(words.at(0)) ? std::optional(Trial{.wrapper = std::move(words)}) : std::nullopt;
}

std::vector<std::string> prepare_command(const BuildProfile& build) {
  const std::string_view program = program_of(build);
  const bool cmake_build = program == "cmake" && subcommand_of(build) == "--build";
  if (build.graph == nullptr || build.remakes_all || (!checks_files(program) && !cmake_build)) return {};
  const auto any_recipe = [&](const auto& test) {
    return std::ranges::any_of(build.graph->nodes,
                               [&](const Node& node) { return node.is_recipe() && test(node); });
  };
  if (build.graph->recording->run().measured.has(Measure::files)) {
    if (!any_recipe([](const Node& node) { return !node.outputs.empty(); })) return {"true"};
    if (!any_recipe([](const Node& node) { return node.staleness == Staleness::missing; })) return {};
  }
  std::vector<std::string> words = same_build(build.command);
  if (is_ninja(program)) words.emplace_back("-t");
  if (cmake_build) words.emplace_back("--target");
  words.insert(program == "cargo" ? words.begin() + 1 : words.end(), "clean");
  words.insert(words.begin(), build.launcher.begin(), build.launcher.end());
  return words;
}

}  // namespace ktrace::analyze
