#include "model/secret_names.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>

#include "base/text.h"

namespace ktrace::inline model {
namespace {

// Every secret word holds one of these, which spares most names from being split.
constexpr auto kSecretStems = std::to_array<std::string_view>(
    {"pas", "pwd", "secret", "token", "key", "auth", "cred", "cookie", "pat", "sig", "bearer", "webhook"});

constexpr std::string_view kSecretWords =
    "pass passin passout passphrase pwd key auth authorization credential credentials creds cookie pat sig "
    "signature bearer webhook storepass keypass sshpass apikey accesskey privatekey secretkey signingkey";
constexpr auto kSecretEndings = std::to_array<std::string_view>({"password", "passwd", "secret", "token"});

// A name that starts or ends so gives a switch, or a fact about a secret: MAX_TOKEN, KEY_FILE.
constexpr std::string_view kStartsOfSettings = "max min num have has use no with without enable disable";
constexpr std::string_view kEndsOfSettings =
    "file dir path sock type t h name user username helper store stdin max min size len length limit count "
    "bits";

// A letter's place in the alphabet, in either case.
constexpr unsigned letter_place(char letter) { return static_cast<unsigned char>(letter) % 32U; }

// In either case. This runs for each variable of each exec.
bool has_secret_stem(std::string_view name) {
  constexpr auto kLower = [](char letter) { return static_cast<char>(letter | ('a' - 'A')); };
  // For each first letter of a stem, the second letters that may follow it, as bits.
  static constexpr auto kSecondLetters = [] {
    std::array<uint32_t, 32> letters{};
    for (const std::string_view stem : kSecretStems)
      letters.at(letter_place(stem[0])) |= 1U << letter_place(stem[1]);
    return letters;
  }();
  for (; name.size() > 2; name.remove_prefix(1)) {
    if ((kSecondLetters[letter_place(name[0])] >> letter_place(name[1]) & 1U) == 0) continue;
    for (const std::string_view stem : kSecretStems) {
      if (std::ranges::equal(name.substr(0, stem.size()), stem, {}, kLower)) return true;
    }
  }
  return false;
}

bool is_secret_word(std::string_view word) {
  return has_word(kSecretWords, word) ||
         std::ranges::any_of(kSecretEndings, [&](std::string_view ending) { return word.ends_with(ending); });
}

}  // namespace

std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words;
  unsigned char previous = 0;
  for (const char character : name) {
    const auto byte = static_cast<unsigned char>(character);
    if (std::isalpha(byte) != 0) {
      if (std::isalpha(previous) == 0 || (std::islower(previous) != 0 && std::isupper(byte) != 0))
        words.emplace_back();
      words.back() += static_cast<char>(std::tolower(byte));
    }
    previous = byte;
  }
  return words;
}

bool names_a_secret(std::string_view name) {
  if (name == "PWD" || !has_secret_stem(name)) return false;
  // The D of -DKEY=1 and the P of -Ppassword=x are the option, not the name.
  if (name.starts_with("-D") || name.starts_with("/D") || name.starts_with("-P")) name.remove_prefix(2);
  const std::vector<std::string> words = words_of_name(name);
  return std::ranges::any_of(words, is_secret_word) && !has_word(kStartsOfSettings, words.front()) &&
         !has_word(kEndsOfSettings, words.back());
}

}  // namespace ktrace::inline model
