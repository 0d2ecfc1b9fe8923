// Reads a compiler's command line.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/facts.h"

namespace ktrace::attribute {

bool is_driver(std::string_view name);
bool is_libtool(std::string_view name);
// It runs a compiler that is among its arguments, as ccache and libtool do.
bool is_compiler_wrapper(std::string_view name);
bool is_linker(std::string_view program);

// Gives the text of an @file, if it can still be read.
using ResponseReader = std::function<std::optional<std::string>(const std::string& path)>;

// Nothing unless `program` is a compiler driver, or a wrapper with one among its arguments. A script with
// a driver's name must also have been given something to compile: build-gcc is no compiler.
// `arguments` leaves out the program's own name. The kind is empty if an @file that could not be read hides
// it.
std::optional<Compile> describe_compile(std::string_view program, bool script,
                                        std::span<const std::string> arguments,
                                        const ResponseReader& read_response);

// Fills in what an unread @file hid, from a program that the driver started. True if it changed anything.
bool learn_from_child(Compile& compile, std::string_view program, std::span<const std::string> arguments);

}  // namespace ktrace::attribute
