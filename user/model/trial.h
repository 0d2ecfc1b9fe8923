// A change to a command's environment or command line, which `ktrace try` can time. All of its words are
// ktrace's own: none comes from a recording.
#pragma once

#include <string>
#include <vector>

namespace ktrace::inline model {

struct Trial {
  std::vector<std::string> variables{};  // NAME=value. A list such as MAKEFLAGS keeps what it already holds.
  std::vector<std::string> wrapper{};    // Goes before the command.
  std::vector<std::string> arguments{};  // Go after it. A -j replaces the command's own.

  // Makes both changes.
  Trial& operator+=(const Trial& other) {
    for (const auto part : {&Trial::variables, &Trial::wrapper, &Trial::arguments})
      (this->*part).insert((this->*part).end(), (other.*part).begin(), (other.*part).end());
    return *this;
  }
};

// The words that it adds, as a shell would take them: "CONFIG_SHELL=/bin/dash", "mold -run" or "-j8".
std::string text_of(const Trial& trial);

// NAME=value, with the value quoted for a shell if it needs that.
std::string shell_assignment(std::string_view variable);

// True if the command has a word, or a script in a word, that assigns to the NAME of this NAME=value.
bool sets_variable(const std::vector<std::string>& command, std::string_view variable);

}  // namespace ktrace::inline model
