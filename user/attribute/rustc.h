// Reads the command line of rustc, or of rustdoc or clippy, which take the same.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace ktrace {

struct RustcLine {
  std::string source, crate, crate_type, output, out_dir;
  std::vector<std::string> externs;  // The crates that it uses.
  bool test = false;
  bool question = false;  // It is asked to print something, and not to compile.
};

RustcLine read_rustc_line(std::span<const std::string> arguments);

}  // namespace ktrace
