#include "track/secrets.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace ktrace {
namespace {

constexpr std::string_view kMask = "***";
constexpr std::string_view kValueEnds = " \t\n'\";&|";
constexpr size_t kShortestToken = 20;

// A name must end in one of these, so that TOKEN_LIMIT and -DHAVE_PASSWD_H stay readable.
constexpr auto kSecretEndings = std::to_array<std::string_view>(
    {"password", "passwd", "passphrase", "_pass", "-pass", "_pwd", "secret", "token", "apikey", "_key",
     "-key", "credential", "credentials", "_auth", "-auth", "authorization", "cookie"});

constexpr auto kTokenPrefixes = std::to_array<std::string_view>(
    {"ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "sk-", "sk_live_", "AKIA",
     "ASIA", "AIza", "npm_", "pypi-AgE", "eyJ"});

bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '-';
}

bool names_a_secret(std::string_view name) {
  return name == "PASS" || name == "--pass" ||
         std::ranges::any_of(kSecretEndings, [&](std::string_view ending) {
           return name.size() >= ending.size() &&
                  std::ranges::equal(name.substr(name.size() - ending.size()), ending, [](char a, char b) {
                    return (a >= 'A' && a <= 'Z' ? a + ('a' - 'A') : a) == b;
                  });
         });
}

bool is_token(std::string_view word) {
  return word.size() >= kShortestToken &&
         std::ranges::any_of(kTokenPrefixes,
                             [&](std::string_view prefix) { return word.starts_with(prefix); }) &&
         std::ranges::any_of(word, [](char c) { return c >= '0' && c <= '9'; });
}

// A compiler's -fno-foo-token is a switch, not a flag with a secret after it.
bool is_secret_flag(std::string_view word) {
  return word.starts_with("--") && std::ranges::all_of(word, is_name_character) && names_a_secret(word);
}

size_t end_of(std::string_view text, size_t from, std::string_view ends) {
  return std::min(text.find_first_of(ends, from), text.size());
}

struct Span {
  size_t from = 0, to = 0;
};

Span value_at(std::string_view text, size_t from) {
  if (text.substr(from).starts_with("\\\"")) ++from;
  if (from < text.size() && (text[from] == '"' || text[from] == '\'')) {
    return {from + 1, end_of(text, from + 1, text.substr(from, 1))};
  }
  return {from, end_of(text, from, kValueEnds)};
}

// The secret that is, or follows, the name at `name`. Empty if there is none.
Span secret_at(std::string_view text, Span name, bool script) {
  const std::string_view word = text.substr(name.from, name.to - name.from);
  const std::string_view rest = text.substr(name.to);
  if (is_token(word)) return {name.from, end_of(text, name.to, " \t\n'\";&|/@")};
  if (rest.starts_with("://")) {
    const size_t from = name.to + 3;
    const size_t at = text.substr(from, end_of(text, from, " \t\n/") - from).rfind('@');
    return at == std::string_view::npos ? Span{} : Span{from, from + at};
  }
  if (rest.empty() || (rest[0] != '=' && rest[0] != ':' && rest[0] != ' ') || !names_a_secret(word))
    return {};
  if (rest[0] == '=') {
    // An argument that is one assignment needs no quotes round a value with spaces in it.
    return name.from == 0 && !script ? Span{name.to + 1, text.size()} : value_at(text, name.to + 1);
  }
  if (rest.starts_with(": ")) return {name.to + 2, end_of(text, name.to + 2, "\n'\"")};
  if (rest[0] == ' ' && is_secret_flag(word) && !rest.starts_with(" -")) return value_at(text, name.to + 1);
  return {};
}

void mask_text(std::string& text, bool script) {
  std::string masked;
  size_t copied = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t from = at;
    while (at < text.size() && is_name_character(text[at])) ++at;
    if (at == from) continue;
    const Span secret = secret_at(text, {from, at}, script);
    if (secret.from == secret.to) continue;
    masked.append(text, copied, secret.from - copied).append(kMask);
    at = copied = secret.to;
  }
  if (copied > 0) text = masked.append(text, copied);
}

}  // namespace

std::string mask_secret(std::string word) {
  mask_text(word, true);
  return word;
}

std::vector<std::string> mask_secrets(std::vector<std::string> argv) {
  for (size_t index = 0; index < argv.size(); ++index) {
    std::string& word = argv[index];
    const std::string_view before = index > 0 ? std::string_view(argv[index - 1]) : "";
    const size_t colon = word.find(':');
    if (is_secret_flag(before) && !word.starts_with('-')) {
      word = kMask;
    } else if ((before == "-u" || before == "--user") && argv[0].ends_with("curl") &&
               colon != std::string::npos) {
      word.replace(colon + 1, std::string::npos, kMask);
    } else {
      mask_text(word, before.starts_with('-') && before.ends_with('c') && argv[0].ends_with("sh"));
    }
  }
  return argv;
}

}  // namespace ktrace
