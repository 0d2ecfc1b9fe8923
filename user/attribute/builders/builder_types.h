// The table of builders, which builders.def lists.
#pragma once

#include "attribute/builders/builder.h"

namespace ktrace::attribute {

#define BUILDER(type) extern const BuilderType type;
#include "attribute/builders/builders.def"
#undef BUILDER

// Null if the program is no builder. `script` is true if the program is a script.
const BuilderType* find_builder_type(std::string_view program, bool script);

const BuilderType& builder_type_of_named_forks();

// The environment variables that any builder needs.
std::vector<std::string> builder_variables(NameMethod names);

}  // namespace ktrace::attribute
