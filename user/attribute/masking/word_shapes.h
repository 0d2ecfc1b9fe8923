// What a word of a command line looks like, judged from its characters alone.
#pragma once

#include <functional>
#include <string_view>

namespace ktrace::attribute {

inline constexpr std::string_view kMask = "***";

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_letter_or_digit(char c) { return is_letter(c) || is_digit(c); }

// Too little to be a secret: punctuation, one character, a number of up to four digits, a version, or a word
// such as "yes" or "off".
bool is_setting(std::string_view word);

// A path with the extension of a source, an object or another file that builds make, and with no folder
// that is named like a key.
bool is_build_file(std::string_view word);

// Calls `visit` with each run of letters and digits that a program made and no person would: "q7ZtB0xk" or a
// hash, but not "x86_64", "sha256sum" or "TestRunnerMain".
void for_each_random_token(std::string_view text, const std::function<void(std::string_view)>& visit);

// All of it is one random token, and as long as a key would be.
bool is_random_key(std::string_view word);

// It has only the characters of names and paths, and no random token of more than that length.
bool is_plain_name(std::string_view word, size_t longest_random_token = 0);

}  // namespace ktrace::attribute
