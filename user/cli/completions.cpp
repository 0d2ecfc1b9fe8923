#include <fmt/format.h>

#include "cli/manual.h"

namespace ktrace::cli {
namespace {

constexpr std::string_view kBashFrame = R"sh(# bash completion for ktrace
_ktrace() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} command=${{COMP_WORDS[1]}} words at
  for ((at = 1; at < COMP_CWORD; at++)); do
    [[ ${{COMP_WORDS[at]}} == -- ]] || continue
    if declare -F _command_offset >/dev/null; then _command_offset $((at + 1)); fi
    return
  done
  [[ $command != -* ]] || command=record
  case "$command $previous" in
{values}    *)
      if ((COMP_CWORD == 1)) && [[ $current != -* ]]; then
        words='{commands}'
      elif [[ $current == -* ]]; then
        case $command in
{flags}        esac
        ((COMP_CWORD > 1)) || words+=' --version'
      else
        case $command in
{operands}        esac
      fi
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _ktrace ktrace
)sh";

constexpr std::string_view kZshFrame = R"sh(#compdef ktrace
local command=$words[2] dashes=$words[(i)--]
if ((dashes < CURRENT)); then
  shift $dashes words
  ((CURRENT -= dashes))
  _normal
  return
elif [[ $command == -* ]]; then
  ((CURRENT > 2)) || compadd -- --version
  command=record
elif ((CURRENT == 2)); then
  local -a subcommands=(
{commands}  )
  _describe command subcommands
  return
else
  shift words
  ((CURRENT--))
fi
case $command in
{options}esac
)sh";

std::string zsh_action(const OptionHelp& option) {
  if (!option.choices.empty()) return "(" + join(option.choices, " ") + ")";
  if (option.value == "USER" || option.value == "UID") return "_users";
  if (option.value == "DIR" || option.value == "PATH") return "_files -/";
  return has_word("FILE OLD NEW", option.value) ? "_files" : " ";
}

}  // namespace

void write_bash_completions(std::ostream& out, std::span<const CommandHelp> commands) {
  std::vector<std::string> names;
  std::string values, flags, operands;
  for (const CommandHelp& command : commands) {
    names.push_back(command.name);
    std::string all = "--help";
    for (const OptionHelp& option : command.options) {
      const std::string choices = join(option.choices, " ");
      if (option.flags.empty()) {
        if (!choices.empty()) operands += fmt::format("          {}) words='{}' ;;\n", command.name, choices);
        continue;
      }
      all += " " + option.flags.back();
      if (option.value.empty()) continue;
      // With no words, bash offers the names of files.
      for (const std::string& flag : option.flags)
        values += fmt::format("    '{} {}') words='{}' ;;\n", command.name, flag, choices);
    }
    flags += fmt::format("          {}) words='{}' ;;\n", command.name, all);
  }
  out << fmt::format(fmt::runtime(kBashFrame), fmt::arg("values", values), fmt::arg("flags", flags),
                     fmt::arg("operands", operands), fmt::arg("commands", join(names, " ")));
}

void write_zsh_completions(std::ostream& out, std::span<const CommandHelp> commands) {
  std::string names, options;
  for (const CommandHelp& command : commands) {
    names += "    " + shell_word(command.name + ":" + command.about) + "\n";
    options += "  " + command.name + ") _arguments '--help[Print the options and examples]'";
    const auto add = [&](const std::string& specification) {
      options += " \\\n    " + shell_word(specification);
    };
    for (const OptionHelp& option : command.options) {
      const std::string value = option.value.empty() ? "" : ":" + option.value + ":" + zsh_action(option);
      if (option.flags.empty()) add((command.usage.ends_with("...]") ? "*" : "") + value);
      for (const std::string& flag : option.flags)
        add(fmt::format("{}[{}]{}", flag, option.about.substr(0, option.about.find_first_of(":(")), value));
    }
    options += " ;;\n";
  }
  out << fmt::format(fmt::runtime(kZshFrame), fmt::arg("commands", names), fmt::arg("options", options));
}

}  // namespace ktrace::cli
