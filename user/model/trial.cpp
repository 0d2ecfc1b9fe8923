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

}  // namespace ktrace::inline model
