// Works out what a compiler driver's arguments ask for: the inputs, the last phase to run, and the output
// file.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "attribute/compilers.h"
#include "attribute/compilers/drivers.h"

namespace ktrace::attribute {

struct CompilerCommand {
  std::vector<std::string> sources, other_inputs;
  std::string output;  // Empty if there is no output, there are several, or the output is unknown.
  bool names_output = false;
  std::string unread;    // A response file that could not be read, as @FILE.
  std::string question;  // An option such as --version, which makes the driver only print something.
  bool preprocess = false;
};

CompilerCommand read_compiler_command(const Driver& driver, std::span<const std::string> arguments,
                                      const ResponseReader& read_response);

}  // namespace ktrace::attribute
