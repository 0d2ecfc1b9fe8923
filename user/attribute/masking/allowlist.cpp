#include "attribute/masking/allowlist.h"

#include <algorithm>
#include <array>
#include <utility>

#include "attribute/builders/builder_types.h"
#include "attribute/compilers.h"
#include "attribute/masking/shell_script.h"
#include "attribute/masking/word_shapes.h"
#include "base/path.h"
#include "base/text.h"
#include "model/programs.h"
#include "model/secret_names.h"

namespace ktrace::attribute {
namespace {

// Classifies programs by which of their arguments are safe to store.
enum class ProgramKind : uint8_t {
  unknown,     // Only options' names, settings and paths are kept.
  toolchain,   // Takes flags and files, so every argument is kept.
  builder,     // Options and targets are kept, and variables only if they are well known.
  files,       // The operands name files, so plain names are kept.
  subcommand,  // Like unknown, but the first operand is kept: git describe.
  wrapper,     // Runs the command that follows its own options.
  shell,       // Runs the script of -c, or the file that follows its options.
};

constexpr auto kProgramKinds = std::to_array<std::pair<ProgramKind, std::string_view>>({
    {ProgramKind::wrapper,
     "env nice ionice chrt taskset time timeout nohup setsid stdbuf exec command xargs sudo fakeroot busybox "
     "ktrace"},
    {ProgramKind::toolchain,
     "cc1 cc1plus cc1obj f951 lto1 lto-wrapper nasm yasm dlltool rustc rustdoc javac"},
    {ProgramKind::files,
     "cat cd chmod cmp cp diff dirname basename find gzip head install ln ls mkdir mktemp mv pkg-config "
     "pkgconf pwd readlink realpath rm rmdir set sort stat tail tar touch uname wc which xz bison flex"},
    {ProgramKind::subcommand, "git cargo go meson cmake docker podman npm yarn pip mvn gradle bazel dh zig"},
});

// An option or variable whose name ends in one of these words is a build setting.
constexpr std::string_view kBuildSettings =
    "cc cxx cpp ld ar as nm ranlib strip make shell libs ldlibs arch host build target targets prefix dir "
    "directory file o obj compile compiler type mode tag std jobs verbose config profile features board "
    "platform mcu chip cpu soc device machine variant version lang lc locale format color generator g";

// Most programs take several letters after one dash as separate options, of which the first may have a value.
constexpr size_t kMaxBundledLetters = 4;
constexpr std::string_view kLongOptionsWithOneDash =
    "-version -verbose -config -output -print -password -token -passin -passout -storepass -keypass";

// Where a name is expected, even a random-looking one such as stm32f407disco is kept, up to this length.
constexpr size_t kMaxRandomLookingName = 15;

ProgramKind kind_of_program(std::string_view program) {
  const BuilderType* builder = find_builder_type(program, false);
  if (builder != nullptr && builder->takes_targets) return ProgramKind::builder;
  if (is_compiler_wrapper(program)) return ProgramKind::wrapper;
  if (is_shell(program)) return ProgramKind::shell;
  for (const auto& [kind, programs] : kProgramKinds) {
    if (has_word(programs, program)) return kind;
  }
  // With or without a cross prefix.
  const std::string_view ending = program.substr(program.rfind('-') + 1);
  const bool binutil = has_word("as ar ranlib nm objcopy objdump readelf strip size windres", ending);
  return binutil || is_driver(program) || is_linker(program) ? ProgramKind::toolchain : ProgramKind::unknown;
}

bool is_compiler(std::string_view word) { return is_driver(base_name(word)) && is_plain_name(word); }

bool is_build_setting(std::string_view name) {
  if (name.starts_with("-D")) name.remove_prefix(2);
  name = name.substr(0, name.find(':'));
  const std::vector<std::string> words = words_of_name(name);
  return !words.empty() && !names_a_secret(name) &&
         (has_word(kBuildSettings, words.back()) || words.back().ends_with("flags") ||
          words.back().ends_with("dir") || words.front() == "cmake");
}

// What precedes the "=" of NAME=value, NAME?=value, --name=value or -DNAME:TYPE=value. Empty if the word is
// none of those.
std::string_view assigned_name(std::string_view word) {
  const size_t equals = word.find('=');
  if (equals == word.npos || word.substr(equals).starts_with("==")) return {};
  const std::string_view name = word.substr(0, equals);
  const std::string_view bare = name.substr(0, name.find_last_not_of(":?!") + 1);
  const size_t colon = bare.find(':');
  const bool typed =
      colon == bare.npos || has_word("STRING BOOL PATH FILEPATH INTERNAL", bare.substr(colon + 1));
  return typed && is_plain_name(bare.substr(0, colon)) ? name : std::string_view();
}

// As in `bash -eo pipefail`.
constexpr std::string_view kShellOptions = "pipefail errexit nounset xtrace noglob posix";

class ArgumentMasker {
 public:
  ArgumentMasker(const AllowlistContext& context, int depth) : context_(context), depth_(depth) {}

  void mask(std::string_view program, std::span<std::string> words) {
    kind_ = kind_of_program(program);
    if (kind_ == ProgramKind::toolchain) return mask_flags(words);
    std::string before;
    bool after_compiler = false;
    for (std::string& word : words) {
      if (word.empty()) continue;
      const std::string previous = std::exchange(before, word);
      // A script may be handed a compiler with its flags, as in `check.sh gcc -O2`.
      const bool compiler_flag = after_compiler && word.starts_with('-') && !word.starts_with("--");
      after_compiler |= kind_ != ProgramKind::toolchain && !previous.starts_with('-') && is_compiler(word);
      if (kind_ == ProgramKind::files && has_word("-exec -execdir", previous)) {
        kind_ = kind_of_program(base_name(word));
        if (!is_plain_name(word)) mask_from(word, 0, false);
      } else if (kind_ == ProgramKind::toolchain || compiler_flag) {
        mask_flag(word, previous);
      } else if (kind_ == ProgramKind::shell && previous.ends_with('o') && has_word(kShellOptions, word)) {
        continue;
      } else if (script_follows_ && !word.starts_with('-')) {
        mask_script(word);
      } else if (!accept_as_program(word, previous)) {
        mask_word(word, previous);
      }
    }
  }

 private:
  void mask_flags(std::span<std::string> words) const {
    std::string_view previous;
    for (std::string& word : words) {
      if (word.empty()) continue;
      mask_flag(word, previous);
      previous = word;
    }
  }

  // Returns true if `word` is the program that a wrapper or shell runs. The words after it are then judged as
  // that program's arguments.
  bool accept_as_program(const std::string& word, std::string_view previous) {
    if (kind_ != ProgramKind::wrapper && kind_ != ProgramKind::shell) return false;
    if (word.starts_with('-')) {
      script_follows_ |= kind_ == ProgramKind::shell && !word.starts_with("--") && word.ends_with('c');
      return false;
    }
    if (word == "$" && !previous.ends_with('=')) kind_ = ProgramKind::unknown;
    if (!assigned_name(word).empty() || (is_setting(word) && !has_word("[ [[ : . true false yes", word)))
      return false;
    const ProgramKind next = kind_of_program(base_name(word));
    const bool option_value =
        previous.starts_with('-') && previous != "--" && assigned_name(previous).empty();
    if (next == ProgramKind::unknown && (option_value || previous == "$") && !context_.exists(word))
      return false;
    kind_ = next;
    return is_plain_name(word);
  }

  void mask_script(std::string& script) {
    constexpr int kMaxScriptDepth = 8;
    script =
        depth_ >= kMaxScriptDepth ? kMask : rewrite_script(script, [this](std::vector<std::string>& words) {
          ArgumentMasker(context_, depth_ + 1).mask(words[0], std::span(words).subspan(1));
        });
    script_follows_ = false;
    kind_ = ProgramKind::unknown;
  }

  // Masks only macro definitions, which are how a secret gets into a compiled program. The test is by prefix
  // and not by the compiler's grammar, so that it also covers a -D that is passed through another option,
  // such as -Xclang, or to a script.
  void mask_flag(std::string& word, std::string_view previous) const {
    constexpr std::string_view kLongForm = "--define-macro";
    if (word.find('=') == word.npos) return;
    const std::string_view text = word;
    const bool macro = previous == "-D" || previous == kLongForm || text.starts_with("-D") ||
                       previous == "/D" || text.starts_with("/D") || text.starts_with("-Wp,-D") ||
                       text.starts_with(kLongForm);
    if (!macro) return;
    const size_t equals = word.find('=', word.starts_with(kLongForm) ? kLongForm.size() + 1 : 0);
    if (equals != word.npos && context_.may_be_secret(std::string_view(word).substr(equals + 1)))
      mask_from(word, equals + 1, true);
  }

  void mask_word(std::string& word, std::string_view previous) {
    if (const std::string_view name = assigned_name(word); !name.empty()) {
      if (!is_harmless_value(name, std::string_view(word).substr(name.size() + 1)))
        mask_from(word, name.size() + 1, true);
    } else if (word.starts_with('-')) {
      mask_option(word);
    } else if (!is_harmless_operand(word, previous)) {
      mask_from(word, 0, previous.starts_with('-'));
    }
  }

  void mask_option(std::string& word) const {
    const std::string_view rest = std::string_view(word).substr(std::min<size_t>(2, word.size()));
    const bool trusted =
        word.starts_with("--") || kind_ == ProgramKind::builder || kind_ == ProgramKind::files;
    const bool bundle = word.size() <= kMaxBundledLetters + 1 && std::ranges::all_of(rest, is_letter);
    if (is_setting(word) || bundle || (trusted && is_plain_name(word)) ||
        has_word(kLongOptionsWithOneDash, word))
      return;
    if (!is_setting(rest) && !is_path(rest)) mask_from(word, 2, true);
  }

  bool is_harmless_operand(std::string_view word, std::string_view previous) {
    const bool after_option = previous.starts_with('-') && assigned_name(previous).empty();
    if (is_harmless_value(after_option ? previous : "", word)) return true;
    if (kind_ == ProgramKind::builder)
      return is_plain_name(word, word.find('/') == word.npos ? kMaxRandomLookingName : word.size());
    if (kind_ == ProgramKind::files) {
      std::string without_globs(word);
      std::erase_if(without_globs, [](char c) { return c == '*' || c == '?'; });
      return is_plain_name(without_globs);
    }
    if (kind_ != ProgramKind::subcommand || (after_option && previous != "-E")) return false;
    kind_ = ProgramKind::unknown;
    return is_plain_name(word) && std::ranges::none_of(word, is_digit);
  }

  [[nodiscard]] bool is_harmless_value(std::string_view name, std::string_view value) const {
    if (is_setting(value) || is_path(value) || is_compiler(value)) return true;
    if (!is_build_setting(name)) return false;
    // Flags, or a program with its flags: CC='gcc -m32'.
    return std::ranges::all_of(split(value, ' '), [&](std::string_view piece) {
      return piece.starts_with('-') ? !context_.may_be_secret(piece.substr(piece.find('=') + 1))
                                    : is_plain_name(piece, kMaxRandomLookingName) || is_path(piece);
    });
  }

  [[nodiscard]] bool is_path(std::string_view word) const {
    if (word.starts_with('@')) word.remove_prefix(1);
    // ktrace checks shortly after the exec, and by then the build may have named a file after the key.
    if (is_random_key(word) && kind_ != ProgramKind::files) return false;
    return word == kMask || is_build_file(word) || context_.exists(word);
  }

  void mask_from(std::string& word, size_t start, bool named) const {
    context_.masked(std::string_view(word).substr(start), named);
    word.replace(start, std::string::npos, kMask);
  }

  const AllowlistContext& context_;
  int depth_;
  ProgramKind kind_ = ProgramKind::unknown;
  bool script_follows_ = false;
};

}  // namespace

void mask_unknown_arguments(std::string_view program, std::span<std::string> arguments,
                            const AllowlistContext& context) {
  ArgumentMasker(context, 0).mask(program, arguments);
}

}  // namespace ktrace::attribute
