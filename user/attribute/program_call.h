// Which program an exec really runs, and with which arguments.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/events.h"

namespace ktrace::attribute {

// It points into the tool's name and the event that it was made from.
struct ProgramCall {
  std::string_view program;
  std::span<const std::string> arguments;
  bool script = false;
};

// The words after the program's name. For a script, that leaves out its interpreter too.
std::span<const std::string> own_arguments(const Executed& executed);

// Looks through busybox, and through a shell that is given a known script: `sh ./configure` runs configure.
ProgramCall program_call(std::string_view tool, const Executed& executed);

}  // namespace ktrace::attribute
