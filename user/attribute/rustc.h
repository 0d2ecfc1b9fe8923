// Reads the command line of rustc, or of rustdoc or clippy, which take the same.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "attribute/compilers.h"

namespace ktrace::attribute {

struct RustcLine {
  std::string source, crate, crate_type, output, out_dir;
  std::vector<std::string> externs;  // The crates that it uses.
  bool test = false;
  std::string question;  // The option that asks it to print something, and not to compile.
  std::string unread;    // An @file that could not be read.
};

RustcLine read_rustc_line(std::span<const std::string> arguments, const ResponseReader& read_response);

}  // namespace ktrace::attribute
