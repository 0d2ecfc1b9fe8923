#include "attribute/masking/masker.h"

#include <algorithm>
#include <climits>

#include "attribute/masking/allowlist.h"
#include "attribute/masking/named_secrets.h"
#include "attribute/masking/word_shapes.h"
#include "base/path.h"
#include "model/secret_names.h"

namespace ktrace::attribute {
namespace {

std::string_view unquoted(std::string_view value) {
  constexpr std::string_view kQuotes = "\"'\\ \t\r\n";
  value.remove_prefix(std::min(value.find_first_not_of(kQuotes), value.size()));
  return value.substr(0, value.find_last_not_of(kQuotes) + 1);
}

}  // namespace

// The path is not made lexically normal: SECRET/.. would then exist.
bool Masker::exists(const std::string& cwd, std::string_view path) const {
  if (!options_.exists || cwd.empty() || path.empty() || path.size() >= PATH_MAX) return false;
  return options_.exists(path.starts_with('/') ? std::string(path) : cwd + "/" + std::string(path));
}

// Stricter than `exists`: a password may well be the name of some folder.
bool Masker::is_file(std::string_view value, const std::string& cwd) const {
  return value.find_first_of("/.") != value.npos && (is_build_file(value) || exists(cwd, value));
}

// Decides for a value whose name suggests a secret.
bool Masker::is_secret(std::string_view value, const std::string& cwd) const {
  return !is_setting(unquoted(value)) && !is_file(unquoted(value), cwd);
}

bool Masker::learn_secret(std::string_view value, const std::string& cwd) {
  if (!is_secret(value, cwd)) return false;
  value = unquoted(value);
  secrets_.add(value);
  // Also remember the last part alone, as in "Bearer TOKEN" and "USER:PASSWORD".
  const std::string_view last = value.substr(value.find_last_of(" :") + 1);
  if (!is_setting(last)) secrets_.add(last);
  for_each_random_token(value, [&](std::string_view token) { secrets_.add(token); });
  return true;
}

void Masker::learn_unknown(std::string_view value, bool named, const std::string& cwd) {
  if (named || std::ranges::any_of(value, is_digit)) plain_values_.add(unquoted(value));
  // A message or a script names files too, and the random part of a temporary file's name is no secret.
  for (const std::string_view piece : split(value, ' ')) {
    const std::string_view word = unquoted(piece);
    std::vector<std::string_view> tokens;
    for_each_random_token(word, [&](std::string_view token) {
      if (!stored_tokens_.contains(token)) tokens.push_back(token);
    });
    const size_t slash = word.find('/', 1);
    if (tokens.empty() || is_build_file(word) || (slash != word.npos && exists(cwd, word.substr(0, slash))))
      continue;
    for (const std::string_view token : tokens) random_tokens_.add(token);
  }
}

bool Masker::may_be_secret(std::string_view value, const std::string& cwd) const {
  value = unquoted(value);
  bool suspect = plain_values_.contains(value);
  for_each_random_token(value, [&](std::string_view token) {
    suspect |= is_random_key(token) && !stored_tokens_.contains(token);
  });
  return suspect && !is_file(value, cwd);
}

void Masker::note_stored(std::string_view text) {
  for_each_random_token(text, [this](std::string_view token) { stored_tokens_.add(token); });
}

void Masker::learn_variables(std::span<const std::string> variables, const std::string& cwd) {
  const SecretFilter learn = [&](std::string_view value) { return learn_secret(value, cwd); };
  for (const std::string& entry : variables) {
    const size_t equals = entry.find('=');
    if (equals == entry.npos) continue;
    const std::string_view value = std::string_view(entry).substr(equals + 1);
    if (names_a_secret(std::string_view(entry).substr(0, equals))) {
      learn(value);
    } else if (value.find("://") != value.npos) {
      std::string url(value);
      mask_named_secrets(url, true, learn);
    }
  }
}

std::vector<std::string> Masker::mask_command(const std::string& program, const Executed& executed,
                                              const std::string& cwd) {
  std::vector<std::string> argv = executed.argv;
  learn_variables(executed.variables, cwd);
  const uint64_t version_at_start = version();
  const std::vector<bool> harmless = harmless_words_.contains_each(argv, version_at_start);
  // The allowlist must read a script as the shell will, so named secrets are only learnt here, and masked
  // afterwards.
  bool named = false;
  const auto learn = [&](std::string_view value) {
    const bool secret = learn_secret(value, cwd);
    named |= secret;
    return secret;
  };
  mask_named_secrets(argv, learn, harmless);
  if (named) argv = executed.argv;
  if (options_.arguments == Arguments::safe && !argv.empty()) {
    if (!harmless_words_.contains(cwd, version())) {
      std::string directory = cwd;
      finish_word(directory);
    }
    const AllowlistContext context{
        [&](std::string_view path) { return exists(cwd, path); },
        [&](std::string_view value) { return may_be_secret(value, cwd); },
        [&](std::string_view value, bool named) { learn_unknown(value, named, cwd); }};
    const size_t found = place_of_name(executed), name = found < argv.size() ? found : 0;
    // A program can give itself any name.
    if (base_name(argv[name]) != program && !is_plain_name(argv[name])) argv[name] = kMask;
    mask_unknown_arguments(program, std::span(argv).subspan(name + 1), context);
  }
  if (named) mask_named_secrets(argv, [&](std::string_view value) { return is_secret(value, cwd); });
  for (size_t index = 0; index < argv.size(); ++index) {
    const bool as_before = version() == version_at_start && argv[index] == executed.argv[index];
    if (!harmless[index] || !as_before) finish_word(argv[index]);
  }
  return argv;
}

void Masker::finish_word(std::string& word) {
  const uint64_t checked_at = version();
  const bool masked = mask_known_in(word);
  note_stored(word);
  if (!masked && word.size() <= HarmlessTexts::kMaxLength && !has_named_secret(word))
    harmless_words_.add(word, checked_at);
}

bool Masker::mask_known_in(std::string& text) const {
  const bool secret = secrets_.mask_in(text);
  return random_tokens_.mask_in(text) || secret;
}

std::string Masker::mask_known(std::string text) const {
  mask_known_in(text);
  return text;
}

// A program may try any of its arguments as a path, and a makefile may make a target of one.
void Masker::mask_name(std::string& name) {
  if (harmless_names_.contains(name, version())) return;
  bool named = false;
  mask_named_secrets(name, true, [&](std::string_view value) {
    named = true;
    return !is_setting(value);
  });
  if (!mask_known_in(name) && !named) harmless_names_.add(name, version());
}

void Masker::mask_file(SharedFile& file) {
  if (harmless_names_.contains(file->path, version())) return;
  File masked = *file;
  mask_name(masked.path);
  if (masked.path != file->path) file = share(std::move(masked));
}

void Masker::mask(Fact& fact) {
  const auto mask_names = [this](std::initializer_list<std::string*> names) {
    for (std::string* name : names) mask_name(*name);
  };
  if (auto* image = std::get_if<Image>(&fact)) {
    mask_names({&image->tool, &image->cwd});
  } else if (auto* job = std::get_if<Job>(&fact)) {
    mask_names({&job->name, &job->dir});
    note_stored(job->name);
  } else if (auto* compile = std::get_if<Compile>(&fact)) {
    mask_names({&compile->name, &compile->output, &compile->compiler});
  } else if (auto* package = std::get_if<Package>(&fact)) {
    mask_names({&package->name});
  } else if (auto* blame = std::get_if<BlameSet>(&fact)) {
    mask_name(blame->tool);
    for (BlameSet::Place& place : blame->places) mask_name(place.name);
  } else if (auto* use = std::get_if<FileUse>(&fact)) {
    for (auto* files : {&use->read, &use->executed, &use->written, &use->changed}) {
      for (SharedFile& file : *files) mask_file(file);
    }
    for (FileUse::Faults& faults : use->faults) {
      mask_name(faults.tool);
      mask_file(faults.mapping);
    }
  }
}

}  // namespace ktrace::attribute
