// Reads a compiler's command line.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/facts.h"

namespace ktrace {

// Gives the text of an @file, if it can still be read.
using ResponseReader = std::function<std::optional<std::string>(const std::string& path)>;

// Nothing unless `program` is a compiler driver, or a wrapper with one among its arguments.
// `arguments` leaves out the program's own name.
std::optional<Compile> describe_compile(std::string_view program, std::span<const std::string> arguments,
                                        const ResponseReader& read_response);

}  // namespace ktrace
