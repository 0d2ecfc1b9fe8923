#include "attribute/program_call.h"

#include <algorithm>

#include "attribute/builders/builder_types.h"
#include "attribute/compilers.h"
#include "base/path.h"
#include "model/programs.h"

namespace ktrace::attribute {

std::span<const std::string> own_arguments(const Executed& executed) {
  return std::span(executed.argv).subspan(std::min(place_of_name(executed) + 1, executed.argv.size()));
}

ProgramCall program_call(std::string_view tool, const Executed& executed) {
  auto arguments = own_arguments(executed);
  if (tool == "busybox" && !arguments.empty()) {
    tool = arguments[0];
    arguments = arguments.subspan(1);
  }
  const auto first =
      std::ranges::find_if(arguments, [](const std::string& word) { return !word.starts_with('-'); });
  if (is_shell(tool) && first != arguments.end() &&
      std::ranges::find(arguments.begin(), first, "-c") == first) {
    const std::string_view script = base_name(*first);
    if (is_libtool(script) || find_builder_type(script, true) != nullptr)
      return {script, {first + 1, arguments.end()}, true};
  }
  return {tool, arguments, executed.script};
}

}  // namespace ktrace::attribute
