#include "attribute/masking/word_shapes.h"

#include <algorithm>

#include "base/path.h"
#include "base/text.h"

namespace ktrace::attribute {
namespace {

constexpr std::string_view kSettingWords =
    "yes no on off true false none auto always never all default YES NO ON OFF TRUE FALSE True False NULL";

constexpr std::string_view kBuildExtensions =
    "c h o d a so s S i ii cc cpp cxx C hh hpp hxx inc inl def tcc cu m mm f f90 F90 asm rs go java class "
    "jar py pl pm sh awk sed y l m4 in am ac mk cmake ninja lo la lai Po Plo Tpo ko mod obj lib dll exe "
    "rlib rmeta gch pch pcm dwo bc ll ld lds map sym syms rsp res cmd tmp stamp log err out txt md json "
    "toml yaml yml xml html pc po mo tbl dts dtb bin elf img tar gz bz2 xz zst zip deb dsc rpm patch diff "
    "pem crt";

// The pairs of consonants that are common in English and in programs' names.
constexpr std::string_view kUsualPairs =
    "bb bj bl br bs cc ch ck cl cr ct dd dg dl dr ds ff fl fr fs ft gg gh gl gn gr gs ht ks lb lc ld lf lk "
    "ll lp ls lt mb md mk mm mp ms nc nd nf ng nk nl nn ns nt nv ph pl pp pr ps pt rb rc rd rf rg rk rl rm "
    "rn rp rr rs rt rv sc sh sk sl sm sp ss st sw tc th tl tr ts tt tw wh wn wr xp xt";

constexpr std::string_view kCapitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
                           kSmallLetters = "abcdefghijklmnopqrstuvwxyz";
constexpr size_t kMinKeyLength = 12;

char lowered(char letter) { return static_cast<char>(letter | ('a' - 'A')); }

bool is_vowel(char c) { return c == 'a' || c == 'e' || c == 'i' || c == 'o' || c == 'u' || c == 'y'; }

bool is_path_character(char c) {
  return is_letter_or_digit(c) || std::string_view("/._-+,~@").find(c) != std::string_view::npos;
}

// A change between letters and digits, a capital inside a word, or consonants that no word has together.
bool is_unusual_pair(char first, char second) {
  if (is_digit(first) || is_digit(second)) return is_digit(first) != is_digit(second);
  if (first >= 'a' && second < 'a') return true;
  if (is_vowel(lowered(first)) || is_vowel(lowered(second))) return false;
  for (size_t at = 0; at < kUsualPairs.size(); at += 3) {
    if (kUsualPairs[at] == lowered(first) && kUsualPairs[at + 1] == lowered(second)) return false;
  }
  return true;
}

// Random text has an unusual pair at about every second place, and names at well under every fourth.
bool is_random(std::string_view token) {
  constexpr size_t kMinUnusualPairs = 4;
  if (token.size() >= kMinKeyLength && token.find_first_not_of("0123456789abcdefABCDEF") == token.npos)
    return true;
  size_t unusual = 0;
  for (size_t at = 1; at < token.size(); ++at) unusual += is_unusual_pair(token[at - 1], token[at]) ? 1U : 0U;
  if (token.size() >= kMinKeyLength) return unusual >= kMinUnusualPairs && unusual * 4 >= token.size();
  // The names of chips are short and unusual too, but keep to one case, or to capitals first: STM32F407xx.
  const bool capital_late = token.find_first_of(kCapitals, token.find_first_of(kSmallLetters)) != token.npos;
  return unusual > kMinUnusualPairs && capital_late && std::ranges::any_of(token, is_digit);
}

}  // namespace

bool is_setting(std::string_view word) {
  constexpr size_t kMaxDigits = 4;
  if (word.size() <= 1 || std::ranges::none_of(word, is_letter_or_digit) || has_word(kSettingWords, word))
    return true;
  if (word.starts_with('-') || word.starts_with('+')) word.remove_prefix(1);
  if (std::string_view("smhkKMG%").find(word.back()) != std::string_view::npos) word.remove_suffix(1);
  const auto parts = split(word, '.');
  return parts.size() <= 3 && std::ranges::all_of(parts, [](std::string_view part) {
           return part.size() <= kMaxDigits && std::ranges::all_of(part, is_digit);
         });
}

bool is_build_file(std::string_view word) {
  const std::string_view name = base_name(word);
  const size_t dot = name.rfind('.');
  return dot != name.npos && std::ranges::all_of(word, is_path_character) &&
         (has_word(kBuildExtensions, name.substr(dot + 1)) || name.find(".so.") != name.npos) &&
         std::ranges::none_of(split(word, '/'), is_random_key);
}

void for_each_random_token(std::string_view text, const std::function<void(std::string_view)>& visit) {
  constexpr size_t kMinTokenLength = 8;
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t start = at;
    while (at < text.size() && is_letter_or_digit(text[at])) ++at;
    const std::string_view token = text.substr(start, at - start);
    if (token.size() >= kMinTokenLength && is_random(token)) visit(token);
  }
}

bool is_random_key(std::string_view word) {
  return word.size() >= kMinKeyLength && std::ranges::all_of(word, is_letter_or_digit) && is_random(word);
}

bool is_plain_name(std::string_view word, size_t longest_random_token) {
  bool plain = std::ranges::all_of(word, is_path_character);
  if (plain)
    for_each_random_token(word,
                          [&](std::string_view token) { plain &= token.size() <= longest_random_token; });
  return plain;
}

}  // namespace ktrace::attribute
