// The command line as plain data, from which the man page and the completions are made.
#pragma once

#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace ktrace::cli {

inline constexpr const char* kAbout = "Explains a slow build, says what to change, and times the change";

struct OptionHelp {
  std::vector<std::string> flags;  // Empty for a positional argument.
  std::string value;               // The name of the option's value. Empty for a flag.
  std::string about;               // The description, with the choices and the default.
  std::vector<std::string> choices;
};

// Formats an option as "-o, --output FILE".
inline std::string spelling_of(const OptionHelp& option) {
  return join(option.flags, ", ") + (option.flags.empty() || option.value.empty() ? "" : " ") + option.value;
}

inline bool wraps_a_command(std::string_view subcommand) {
  return subcommand == "record" || subcommand == "compare" || subcommand == "try";
}

struct CommandHelp {
  std::string name, usage, about;
  std::vector<OptionHelp> options;
};

struct Example {
  std::string_view command, line, does;
  bool headline = false;  // `ktrace --help` shows this example too.
};

std::span<const Example> examples();

void write_man_page(std::ostream& out, std::span<const CommandHelp> commands);
void write_bash_completions(std::ostream& out, std::span<const CommandHelp> commands);
void write_zsh_completions(std::ostream& out, std::span<const CommandHelp> commands);

}  // namespace ktrace::cli
