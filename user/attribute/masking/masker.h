// Keeps secrets out of everything that is stored. Naming and blame see unmasked words; their facts then pass
// through here.
//
// A command is masked in three steps:
//   1. the secrets that it names as such (named_secrets.h), whose values are remembered;
//   2. under --arguments safe, each word that is not known to be harmless (allowlist.h), of which the random
//      tokens are remembered. Plain words are not: `echo test` must not mask every path that has "test" in
//      it;
//   3. each remembered value, wherever it stands. Every other text of a fact gets this step too.
#pragma once

#include <array>
#include <span>

#include "attribute/masking/harmless_texts.h"
#include "attribute/masking/value_set.h"
#include "model/events.h"
#include "model/facts.h"

namespace ktrace::attribute {

enum class Arguments : uint8_t { safe, all };
inline constexpr auto kArgumentsNames = std::to_array<std::string_view>({"safe", "all"});

// Returns whether an absolute path exists.
using PathTest = std::function<bool(const std::string& path)>;

struct MaskOptions {
  Arguments arguments = Arguments::safe;
  PathTest exists{};  // If unset, no path is taken to exist.
};

class Masker {
 public:
  explicit Masker(MaskOptions options) : options_(std::move(options)) {}

  // Returns the masked argv. `program` is the program's base name. `cwd` is empty if paths cannot be looked
  // up from the process's directory.
  std::vector<std::string> mask_command(const std::string& program, const Executed& executed,
                                        const std::string& cwd);

  // Masks only the remembered values in `text`, such as a masked word that has since proved to be a path.
  [[nodiscard]] std::string mask_known(std::string text) const;

  // Masks a fact's names and paths. A program's arguments must have been through `mask_command`.
  void mask(Fact& fact);
  void mask_name(std::string& name);

  [[nodiscard]] bool exists(const std::string& cwd, std::string_view path) const;

 private:
  // Learns the secrets among NAME=value entries.
  void learn_variables(std::span<const std::string> variables, const std::string& cwd);
  [[nodiscard]] bool is_file(std::string_view value, const std::string& cwd) const;
  [[nodiscard]] bool is_secret(std::string_view value, const std::string& cwd) const;
  // Remembers `value` as a secret. Returns false if it is a setting or a file, and so no secret.
  bool learn_secret(std::string_view value, const std::string& cwd);
  void learn_unknown(std::string_view value, bool named, const std::string& cwd);
  [[nodiscard]] bool may_be_secret(std::string_view value, const std::string& cwd) const;
  void mask_file(SharedFile& file);
  void note_stored(std::string_view text);
  // The last step for a word of a command: masks the remembered values, and notes the tokens that are left.
  void finish_word(std::string& word);
  // Returns false if `text` holds no remembered value.
  bool mask_known_in(std::string& text) const;
  // Rises whenever a text that was harmless may need to be looked at again.
  [[nodiscard]] uint64_t version() const {
    return secrets_.changes() + random_tokens_.changes() + stored_tokens_.turnovers();
  }

  MaskOptions options_;
  ValueSet secrets_;        // Values whose option or variable has a secret's name.
  ValueSet random_tokens_;  // From unknown words. A separate set, so that they cannot evict the secrets.
  ValueSet plain_values_;   // Also from unknown words, but masked only as the whole value of a macro.
  ValueSet stored_tokens_;  // Random tokens that were first seen in a harmless place, such as a directory.
  // These hold no named secret and no remembered value. The tokens of the words are in `stored_tokens_` too.
  HarmlessTexts harmless_words_, harmless_names_;
};

}  // namespace ktrace::attribute
