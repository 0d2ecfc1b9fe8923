// Knows a compiler's driver by its name, and gives the grammar of its family.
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

// Any program has one: a wrapper, cc1 and a linker are read much as gcc is.
const Grammar& grammar_of(std::string_view program, std::span<const std::string> arguments);

}  // namespace ktrace::attribute
