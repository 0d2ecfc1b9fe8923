// String utilities. Traced text can be any bytes, so some of these make it safe to show on a terminal.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ktrace::inline base {

// Control characters, direction overrides and bytes that are not UTF-8 become \xNN.
std::string printable(std::string_view text);

// Terminal columns taken by text that is already printable.
size_t display_width(std::string_view text);

// Shortens printable text to `width` columns by cutting out its middle, since names differ at their ends.
std::string elide(std::string_view text, size_t width);

// Breaks printable text into lines of at most `width` columns, at spaces. A longer word gets a line to
// itself.
std::vector<std::string> wrapped(std::string_view text, size_t width);

// True if a POSIX shell needs no quotes round the word.
bool is_plain_shell_word(std::string_view word);

// Quotes a word for a POSIX shell, if it needs quoting.
std::string shell_word(std::string_view word);
std::string shell_line(std::span<const std::string> words);

// The inverse of shell_line. Handles quotes and backslashes, and expands nothing.
std::vector<std::string> split_shell_line(std::string_view line);

// Splits at each separator. A separator at the very end starts no piece.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> pieces, std::string_view separator);

// Returns nothing unless the whole text is a decimal number.
std::optional<uint64_t> parse_number(std::string_view digits);

// Whether `word` is in `list`, whose words are separated by spaces.
bool has_word(std::string_view list, std::string_view word);

// Converts a file that starts with a UTF-16 byte order mark, and returns any other unchanged. The TOML and
// JSON parsers handle CRLF and a UTF-8 mark themselves. Throws, naming `file`, if the UTF-16 is invalid.
std::string as_utf8(std::string bytes, const std::string& file);

// Lets a map with string keys be searched with a view.
struct TextHash {
  using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name
  size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
};

// MurmurHash64A with ninja's seed, so that a command's hash can be found in a .ninja_log. It is written out
// here because the log needs exactly this variant, and Debian has no library that exports it.
uint64_t hash_text(std::string_view text);

}  // namespace ktrace::inline base
