#include "model/programs.h"

#include <algorithm>

#include "base/text.h"
#include "model/secret_names.h"

namespace ktrace::inline model {

// bpf/make.h holds the same rule.
bool is_make(std::string_view program) {
  const bool versioned =
      program.starts_with("make-") && program.size() > 5 && program[5] >= '0' && program[5] <= '9';
  return program == "make" || program == "gmake" || program == "gnumake" || versioned;
}

bool is_ninja(std::string_view program) { return has_word("ninja ninja-build samu", program); }

// bpf/make.h holds the same rule.
bool checks_files(std::string_view program) {
  return is_make(program) || is_ninja(program) || program == "cargo";
}

bool is_shell(std::string_view program) { return has_word("sh bash dash ash ksh zsh", program); }

bool is_server_client(std::string_view program, std::span<const std::string> arguments) {
  constexpr std::string_view kClients =
      "sccache distcc icecc gomacc rewrapper docker nerdctl buildctl bazel bazelisk buck2 gradle gradlew "
      "mvnd";
  if (!has_word(kClients, program)) return false;
  // As `sccache --version` does.
  const bool asks_a_question = arguments.size() == 1 && arguments[0].starts_with('-');
  // With this, it starts the server as its own child, or none at all.
  const std::string_view alone = program.starts_with("bazel") ? "--batch" : "--no-daemon";
  return !asks_a_question && std::ranges::find(arguments, alone) == arguments.end();
}

std::vector<std::string> pick_variables(std::string_view environment, std::span<const std::string> names) {
  std::vector<std::string> picked;
  for (const std::string_view entry : split(environment, '\0')) {
    const size_t equals = entry.find('=');
    if (equals == entry.npos) continue;
    const std::string_view name = entry.substr(0, equals);
    const bool url_with_user = entry.find('@', entry.find("://")) != entry.npos;
    if (std::ranges::find(names, name) != names.end() || url_with_user || names_a_secret(name))
      picked.emplace_back(entry);
  }
  return picked;
}

size_t jobs_asked_for(std::span<const std::string> arguments) {
  constexpr std::string_view kLettersWithoutValue = "bBdehikLmnpqrRsStvw";  // make's, which cover ninja's.
  constexpr std::string_view kLong = "--jobs";
  size_t jobs = 0;
  for (size_t index = 0; index < arguments.size() && arguments[index] != "--"; ++index) {
    std::string_view word = arguments[index];
    const size_t letter = word.starts_with('-') ? word.find_first_not_of(kLettersWithoutValue, 1) : word.npos;
    if (letter != word.npos && word[letter] == 'j') {
      word.remove_prefix(letter + 1);
    } else if (word.substr(0, word.find('=')) == kLong) {
      word.remove_prefix(std::min(word.size(), kLong.size() + 1));
    } else {
      continue;
    }
    if (word.empty() && index + 1 < arguments.size()) word = arguments[index + 1];
    const uint64_t number = parse_number(word).value_or(0);
    jobs = number == 0 ? kUnlimitedJobs : std::min<uint64_t>(number, kUnlimitedJobs);
  }
  return jobs;
}

}  // namespace ktrace::inline model
