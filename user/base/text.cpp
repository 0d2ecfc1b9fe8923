#include "base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <utility>

#include "base/error.h"

namespace ktrace::inline base {
namespace {

struct Character {
  int32_t code = 0;
  size_t bytes = 1;
  bool valid = false;
};

// A byte that starts no valid UTF-8 sequence is an invalid character of its own.
Character first_character(std::string_view text) {
  int32_t code = 0;
  const auto bytes = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
  return bytes > 0 ? Character{code, static_cast<size_t>(bytes), true} : Character{};
}

// C0 and C1 controls, line and paragraph separators, and the marks that change the direction of text.
bool is_control(int32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

// utf8proc gives no width to a spacing mark, such as a Devanagari vowel sign, but terminals give it a column.
size_t width_of(int32_t code) {
  if (code < 0x80 || utf8proc_category(code) == UTF8PROC_CATEGORY_MC) return 1;
  return static_cast<size_t>(utf8proc_charwidth(code));
}

// The length in bytes of the longest prefix that fits.
size_t prefix_within(std::string_view text, size_t width) {
  size_t bytes = 0;
  while (bytes < text.size()) {
    const Character next = first_character(text.substr(bytes));
    if (width_of(next.code) > width) break;
    width -= width_of(next.code);
    bytes += next.bytes;
  }
  return bytes;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const Character next = first_character(text);
    if (next.valid && !is_control(next.code)) {
      shown += text.substr(0, next.bytes);
    } else {
      for (const char byte : text.substr(0, next.bytes)) {
        shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
      }
    }
    text.remove_prefix(next.bytes);
  }
  return shown;
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    const Character next = first_character(text);
    width += width_of(next.code);
    text.remove_prefix(next.bytes);
  }
  return width;
}

std::string elide(std::string_view text, size_t width) {
  constexpr std::string_view kGap = "...";
  const size_t whole = display_width(text);
  if (whole <= width || width <= kGap.size()) return std::string(text);
  const size_t head = (width - kGap.size()) / 3;
  const size_t tail = width - kGap.size() - head;
  std::string_view end = text.substr(prefix_within(text, whole - tail));
  if (display_width(end) > tail) end.remove_prefix(first_character(end).bytes);
  return fmt::format("{}{}{}", text.substr(0, prefix_within(text, head)), kGap, end);
}

std::vector<std::string> wrapped(std::string_view text, size_t width) {
  std::vector<std::string> lines(1);
  for (const std::string_view word : split(text, ' ')) {
    if (!lines.back().empty() && display_width(lines.back()) + 1 + display_width(word) > width)
      lines.emplace_back();
    lines.back().append(lines.back().empty() ? "" : " ").append(word);
  }
  return lines;
}

bool is_plain_shell_word(std::string_view word) {
  static constexpr auto kPlain = [] {
    std::array<bool, 256> plain{};
    for (const char c :
         std::string_view("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%"))
      plain.at(static_cast<unsigned char>(c)) = true;
    return plain;
  }();
  // This runs for each stored word, and nearly all are plain, so it is faster not to stop early.
  bool plain = !word.empty();
#pragma GCC unroll 8
  for (const char c : word) plain &= kPlain[static_cast<unsigned char>(c)];
  return plain;
}

std::string shell_word(std::string_view word) {
  if (is_plain_shell_word(word)) return std::string(word);
  std::string quoted = "'";
  for (const char& c : word) quoted += c == '\'' ? std::string_view(R"('\'')") : std::string_view(&c, 1);
  return quoted + "'";
}

std::string shell_line(std::span<const std::string> words) {
  std::string line;
  for (const std::string& word : words) line.append(line.empty() ? "" : " ").append(shell_word(word));
  return line;
}

std::vector<std::string> split_shell_line(std::string_view line) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (c == '\\' && quote != '\'' && at + 1 < line.size()) {
      words.back() += line[++at];
    } else if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  return words;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string join(std::span<const std::string> pieces, std::string_view separator) {
  return fmt::to_string(fmt::join(pieces, separator));
}

std::optional<uint64_t> parse_number(std::string_view digits) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  return error == std::errc() && end == digits.end() ? std::optional(number) : std::nullopt;
}

// std::filesystem::path does the conversion, because iconv needs modules that a static program cannot load.
std::string as_utf8(std::string bytes, const std::string& file) {
  const bool little_endian = bytes.starts_with("\xff\xfe");
  if (!little_endian && !bytes.starts_with("\xfe\xff")) return bytes;
  std::u16string units(bytes.size() / 2 - 1, 0);
  std::memcpy(units.data(), bytes.data() + 2, 2 * units.size());
  if (little_endian != (std::endian::native == std::endian::little))
    std::ranges::transform(units, units.begin(), [](char16_t unit) { return __builtin_bswap16(unit); });
  try {
    return std::filesystem::path(units).string();
  } catch (const std::filesystem::filesystem_error&) {
    throw Error(file + " starts with the byte order mark of UTF-16, but is not valid UTF-16",
                "save the file as UTF-8");
  }
}

bool has_word(std::string_view list, std::string_view word) {
  if (word.empty() || word.find(' ') != std::string_view::npos) return false;
  for (size_t at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

uint64_t hash_text(std::string_view text) {
  constexpr uint64_t kMix = 0xc6a4a7935bd1e995;
  const auto fold = [](uint64_t value) { return value ^ value >> 47U; };
  uint64_t hash = 0xdecafbaddecafbad ^ text.size() * kMix;
  uint64_t word = 0;
  for (; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    hash = (hash ^ fold(word * kMix) * kMix) * kMix;
  }
  if (!text.empty()) {
    word = 0;
    std::memcpy(&word, text.data(), text.size());
    hash = (hash ^ word) * kMix;
  }
  return fold(fold(hash) * kMix);
}

}  // namespace ktrace::inline base
