#include "model/trial.h"

#include "base/text.h"

namespace ktrace::inline model {

std::string shell_assignment(std::string_view variable) {
  const size_t value = variable.find('=') + 1;
  return std::string(variable.substr(0, value)) + shell_word(variable.substr(value));
}

std::string text_of(const Trial& trial) {
  std::vector<std::string> parts;
  parts.reserve(trial.variables.size() + 2);
  for (const std::string& variable : trial.variables) parts.push_back(shell_assignment(variable));
  for (const auto* words : {&trial.wrapper, &trial.arguments}) {
    if (!words->empty()) parts.push_back(shell_line(*words));
  }
  return join(parts, " ");
}

bool sets_variable(const std::vector<std::string>& command, std::string_view variable) {
  const std::string start = " " + std::string(variable.substr(0, variable.find('=') + 1));
  return (" " + join(command, " ")).find(start) != std::string::npos;
}

}  // namespace ktrace::inline model
