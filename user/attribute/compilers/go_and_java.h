// Describes the commands of Go's toolchain and of javac, whose options are not like a C compiler's.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "attribute/compilers.h"
#include "model/facts.h"

namespace ktrace::attribute {

// Nothing unless `path` is Go's compile, asm or link. Only their folder tells them from others of those
// names.
std::optional<Compile> describe_go_tool(std::string_view path, std::span<const std::string> arguments,
                                        const ResponseReader& read_response);

Compile describe_javac(std::span<const std::string> arguments, const ResponseReader& read_response);

}  // namespace ktrace::attribute
