// Recognises compiler commands, and describes each as a Compile: its kind, its source and its output.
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
// True for a program, such as ccache or libtool, that runs a compiler named in its arguments.
bool is_compiler_wrapper(std::string_view name);
bool is_linker(std::string_view program);

// Returns the text of a response file (@file), if it can still be read.
using ResponseReader = std::function<std::optional<std::string>(const std::string& path)>;

// Returns nothing unless `program` is a compiler driver, or a wrapper with one among its arguments. A script
// with a driver's name must also have been given something to compile: build-gcc is no compiler. `arguments`
// leaves out the program's own name. The result's kind is empty if it depends on an @file that could not be
// read.
std::optional<Compile> describe_compile(std::string_view program, bool script,
                                        std::span<const std::string> arguments,
                                        const ResponseReader& read_response);

// Fills in what an unreadable @file hid, from the arguments of a program that the driver started. Returns
// true if `compile` changed.
bool learn_from_child(Compile& compile, std::string_view program, std::span<const std::string> arguments);

}  // namespace ktrace::attribute
