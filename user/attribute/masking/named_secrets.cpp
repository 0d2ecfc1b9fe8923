#include "attribute/masking/named_secrets.h"

#include <algorithm>
#include <array>

#include "attribute/masking/word_shapes.h"
#include "base/path.h"
#include "base/text.h"
#include "model/secret_names.h"

namespace ktrace::attribute {
namespace {

constexpr auto kTokenPrefixes = std::to_array<std::string_view>(
    {"ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "sk-", "sk_live_", "AKIA",
     "ASIA", "AIza", "npm_", "pypi-AgE", "eyJ"});

// Programs whose -p takes a password, and whose -u takes USER:PASSWORD.
constexpr std::string_view kWithPasswordOption = "sshpass mysql mysqldump mariadb security";
constexpr std::string_view kWithUserOption = "curl";

struct ProgramOptions {
  bool password = false, user = false;
};

struct TextSpan {
  size_t from = 0, to = 0;
};

bool is_name_character(char c) { return is_letter_or_digit(c) || c == '_' || c == '-'; }

bool is_known_token(std::string_view word) {
  constexpr size_t kMinTokenLength = 20;
  return word.size() >= kMinTokenLength &&
         std::ranges::any_of(kTokenPrefixes, [&](auto prefix) { return word.starts_with(prefix); }) &&
         (std::ranges::count_if(word, is_digit) > 2 || !is_plain_name(word));
}

// A compiler's -fno-foo-token and -DHAS_KEY are switches, not options with a secret after them.
bool is_secret_option(std::string_view word) {
  if (word.size() <= 2 || word[0] != '-') return false;
  const bool one_word = std::ranges::all_of(word.substr(1), [](char c) { return c >= 'a' && c <= 'z'; });
  const bool long_option = word[1] == '-' && std::ranges::all_of(word, is_name_character);
  return (one_word || long_option) && names_a_secret(word);
}

// To a compiler, a pass is a part of the optimizer: -fpass-plugin=, -Rpass=, -plugin-opt=-pass-through=.
bool is_compiler_flag(std::string_view name) {
  return has_word("-f -m -R -W", name.substr(0, 2)) || name == "-pass-through";
}

bool is_another_option(std::string_view word) {
  return word.starts_with("--") || (word.starts_with('-') && word.size() == 2);
}

size_t end_of(std::string_view text, size_t from, std::string_view ends) {
  return std::min(text.find_first_of(ends, from), text.size());
}

TextSpan value_at(std::string_view text, size_t from) {
  if (text.substr(from).starts_with("\\\"")) return {from + 2, end_of(text, from + 2, "\\\"")};
  if (from < text.size() && (text[from] == '"' || text[from] == '\''))
    return {from + 1, end_of(text, from + 1, text.substr(from, 1))};
  return {from, end_of(text, from, " \t\n'\";&|")};
}

// `rest` follows a name that suggests a secret. Returns the span of the value within `rest`.
TextSpan value_after_name(std::string_view rest, std::string_view name, bool starts_argument) {
  // As make's NAME:=value and CMake's -DNAME:STRING=value.
  const size_t typed =
      has_word(":= ?= +=", rest.substr(0, 2)) || rest.starts_with(":STRING=") ? rest.find('=') : 0;
  if (rest[typed] == '=') {
    // An argument that is one assignment needs no quotes round a value with spaces in it.
    return starts_argument ? TextSpan{typed + 1, rest.size()} : value_at(rest, typed + 1);
  }
  if (rest.starts_with("\":")) return value_at(rest, std::min(rest.find_first_not_of(' ', 2), rest.size()));
  const bool test_result = has_word("PASS Pass pass", name);
  if ((rest.starts_with(": ") && !test_result) ||
      (!rest.starts_with(": ") && rest[0] == ':' && starts_argument)) {
    const size_t from = std::min(rest.find_first_not_of(' ', 1), rest.size());
    return {from, end_of(rest, from, "\n'\"")};
  }
  const bool option_value = rest[0] == ' ' && is_secret_option(name) && !rest.starts_with(" -");
  return option_value ? value_at(rest, 1) : TextSpan{};
}

// The secret that is, or follows, the name at `name`. Empty if there is none.
TextSpan secret_at(std::string_view text, TextSpan name, bool script) {
  const std::string_view word = text.substr(name.from, name.to - name.from);
  const std::string_view rest = text.substr(name.to);
  if (is_known_token(word)) return {name.from, end_of(text, name.to, " \t\n'\";&|/@")};
  if (rest.starts_with("://")) {
    const size_t from = name.to + 3;
    const size_t at = text.substr(from, end_of(text, from, " \t\n/") - from).rfind('@');
    return at == std::string_view::npos ? TextSpan{} : TextSpan{from, from + at};
  }
  if (rest.empty() || std::string_view("=:?+ \"").find(rest[0]) == std::string_view::npos) return {};
  // A variable's name is no secret, and the shell has yet to put in its value.
  if (script && (rest.substr(1).starts_with('$') || rest.starts_with(": $"))) return {};
  if (is_compiler_flag(word) || !names_a_secret(word)) return {};
  const TextSpan value = value_after_name(rest, word, name.from == 0 && !script);
  return {name.to + value.from, name.to + value.to};
}

// Where a secret begins in `word`, going by the program and the word before. npos if none does.
size_t secret_by_position(ProgramOptions options, std::string_view before, std::string_view word) {
  if (is_secret_option(before) && !is_another_option(word)) return 0;
  if (options.password) return before == "-p" ? 0 : word.starts_with("-p") ? 2 : word.npos;
  if (!options.user) return word.npos;
  const bool user = before == "--user" || word.starts_with("-u") ||
                    (before.starts_with('-') && !before.starts_with("--") && before.ends_with('u'));
  const size_t colon = word.find(':');
  return user && colon != word.npos ? colon + 1 : word.npos;
}

// The next secret in `text`, starting from `at`, which is left at the end of the secret's name. Empty if
// there is none.
TextSpan next_secret(std::string_view text, size_t& at, bool script) {
  for (; at < text.size(); ++at) {
    const size_t from = at;
    while (at < text.size() && is_name_character(text[at])) ++at;
    if (at == from) continue;
    const TextSpan secret = secret_at(text, {from, at}, script);
    if (secret.from != secret.to && !(script && text[secret.from] == '$')) return secret;
  }
  return {};
}

}  // namespace

void mask_named_secrets(std::string& text, bool script, const SecretFilter& should_mask) {
  std::string masked;
  size_t copied = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const TextSpan secret = next_secret(text, at, script);
    const std::string_view value = std::string_view(text).substr(secret.from, secret.to - secret.from);
    if (value.empty() || !should_mask(value)) continue;
    masked.append(text, copied, secret.from - copied).append(kMask);
    at = copied = secret.to;
  }
  if (copied > 0) text = masked.append(text, copied);
}

bool has_named_secret(std::string_view text) {
  return std::ranges::any_of(std::array{false, true}, [&](bool script) {
    size_t at = 0;
    return next_secret(text, at, script).to != 0;
  });
}

void mask_named_secrets(std::span<std::string> argv, const SecretFilter& should_mask,
                        const std::vector<bool>& searched) {
  if (argv.empty()) return;
  const std::string program(base_name(argv[0]));
  const ProgramOptions options{has_word(kWithPasswordOption, program), program == kWithUserOption};
  std::string_view before;
  for (size_t index = 0; index < argv.size(); ++index) {
    std::string& word = argv[index];
    const size_t start = secret_by_position(options, before, word);
    if (start < word.size() && should_mask(std::string_view(word).substr(start))) {
      word.replace(start, std::string::npos, kMask);
    } else if (searched.empty() || !searched[index]) {
      const bool script = before.starts_with('-') && before.ends_with('c') && program.ends_with("sh");
      mask_named_secrets(word, script, should_mask);
    }
    before = word;
  }
}

}  // namespace ktrace::attribute
