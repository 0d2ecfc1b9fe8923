// The rules of --arguments safe: which words of a command are known to be harmless. The rest are masked.
#pragma once

#include <functional>
#include <span>
#include <string>

namespace ktrace::attribute {

// What the rules must ask of the build, and what they tell of it.
struct AllowlistContext {
  std::function<bool(std::string_view path)> exists;
  // The value may not stand in a macro's definition, though a compiler's other words are all kept.
  std::function<bool(std::string_view value)> is_suspect;
  // `named` is true of the value of an option or a variable, and false of a word that stood alone.
  std::function<void(std::string_view value, bool named)> masked;
};

// Masks, in place, the arguments of the program with this base name.
void mask_unknown_arguments(std::string_view program, std::span<std::string> arguments,
                            const AllowlistContext& context);

}  // namespace ktrace::attribute
