// Classifies a word of a command line from its characters alone: a setting, a file, a name or a random token.
#pragma once

#include <functional>
#include <string_view>

namespace ktrace::attribute {

inline constexpr std::string_view kMask = "***";

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_letter_or_digit(char c) { return is_letter(c) || is_digit(c); }

// True for a word that is too simple to be a secret: punctuation, one character, a number of up to four
// digits, a version, or a word such as "yes" or "off".
bool is_setting(std::string_view word);

// True for a path with the extension of a source, an object or another file that builds make, and with no
// folder that is named like a key.
bool is_build_file(std::string_view word);

// Calls `visit` with each run of letters and digits that looks machine-generated: "q7ZtB0xk" or a hash, but
// not "x86_64", "sha256sum" or "TestRunnerMain".
void for_each_random_token(std::string_view text, const std::function<void(std::string_view)>& visit);

// True if the whole word is one random token, and is as long as a key.
bool is_random_key(std::string_view word);

// True if the word has only the characters of names and paths, and no random token longer than the limit.
bool is_plain_name(std::string_view word, size_t longest_random_token = 0);

}  // namespace ktrace::attribute
