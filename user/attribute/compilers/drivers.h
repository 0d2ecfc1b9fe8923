// Recognises a compiler driver by its name, and finds the option grammar of its family.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "attribute/compilers/grammar.h"

namespace ktrace::attribute {

struct Driver {
  const Grammar* grammar = nullptr;  // Null if the program is no driver.
  bool only_preprocesses = false;    // As `cpp INPUT OUTPUT` does.
};

// The name may have a cross prefix and a version. clang's --driver-mode, among `arguments`, overrides it.
Driver find_driver(std::string_view program, std::span<const std::string> arguments = {});

// Returns a grammar for any program: the arguments of a wrapper, cc1 or a linker are read much as gcc's are.
const Grammar& grammar_of(std::string_view program, std::span<const std::string> arguments);

}  // namespace ktrace::attribute
