// What a driver's arguments ask for: which inputs, how far to take them, and into which file.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "attribute/compilers.h"
#include "attribute/compilers/drivers.h"

namespace ktrace::attribute {

struct CompilerCommand {
  std::vector<std::string> sources, other_inputs;
  std::string output;  // Empty if there is none, there are several, or it is not known.
  bool names_output = false;
  std::string unread;    // A response file that could not be read, as @FILE.
  std::string question;  // The option that asks it.
  bool preprocess = false;
};

CompilerCommand read_compiler_command(const Driver& driver, std::span<const std::string> arguments,
                                      const ResponseReader& read_response);

}  // namespace ktrace::attribute
