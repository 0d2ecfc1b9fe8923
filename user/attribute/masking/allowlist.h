// The rules of --arguments safe: which words of a command are known to be harmless. The rest are masked.
#pragma once

#include <functional>
#include <span>
#include <string>

namespace ktrace::attribute {

// The callbacks through which the allowlist asks about the build, and reports what it masked.
struct AllowlistContext {
  std::function<bool(std::string_view path)> exists;
  // True if the value must be masked in a macro definition. A compiler's other arguments are all kept.
  std::function<bool(std::string_view value)> may_be_secret;
  // Called with each masked value. `named` is true for the value of an option or a variable, and false for a
  // word that stood alone.
  std::function<void(std::string_view value, bool named)> masked;
};

// Masks, in place, the arguments of the program with this base name.
void mask_unknown_arguments(std::string_view program, std::span<std::string> arguments,
                            const AllowlistContext& context);

}  // namespace ktrace::attribute
