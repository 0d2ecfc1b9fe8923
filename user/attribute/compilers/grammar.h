// Splits a compiler's command line into inputs and options, by the tables of its family.
//
// A table need not have every option. It needs the options that take the next word, which would otherwise be
// mistaken for an input, and the options that decide what is made, where it goes, or where files are searched
// for.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ktrace::attribute {

// How an option is given its value. An option that starts with two dashes may also have its value after an
// `=`.
enum class OptionForm : uint8_t {
  flag,                // -c
  joined,              // -print-file-name=VALUE
  separate,            // -Xlinker VALUE
  joined_or_separate,  // -IVALUE, -I VALUE
  two_values,          // -segaddr NAME ADDRESS
  three_values,        // -sectcreate SEGMENT SECTION FILE
  rest,                // Each later word is a value.
};

// What an argument means to the driver.
enum class Meaning : uint8_t {
  other,
  input,          // A source or an object, as its suffix says.
  source,         // A source, whatever its suffix.
  response_file,  // A file that holds more arguments.
  language,       // Sets the language of the inputs that follow.
  all_sources,    // Every input but objects and libraries is a source.
  question,       // The driver prints something, and compiles nothing.

  // Where the driver stops. The row's `default_name` is the suffix of the default output, or for a link its
  // name.
  preprocess,
  syntax_only,
  stop_early,  // Stops before an object file is made. This overrides `stop_at_object`.
  stop_at_object,
  link_as,
  emit_llvm,

  output,
  output_dir,  // The folder of an output that is not named.
  linker_argument,
  // Each of these three names the output only if the driver stops at that phase.
  object_output,
  program_output,
  preprocessed_output,

  include_dir,
  system_include_dir,
  library_dir,
  passed_on,       // An argument for the preprocessor, the compiler proper or the linker.
  passed_on_list,  // Several such arguments, separated by commas.
};

struct OptionRow {
  Meaning meaning;
  OptionForm form;
  std::string_view spellings;  // Separated by spaces.
  std::string_view default_name{};
};

struct CompilerArgument {
  Meaning meaning = Meaning::other;
  std::string_view word;   // The option as it was typed.
  std::string_view value;  // For an input, the word again.
  std::string_view default_name{};
};

class Grammar {
 public:
  enum class Style : uint8_t {
    gnu,
    nvcc,  // Any option may have its value after an `=`, and a list of directories has commas.
    cl,    // An option may start with a slash in place of its dash.
  };

  // If two tables have a spelling, the earlier table wins.
  Grammar(Style style, std::initializer_list<std::span<const OptionRow>> tables);

  // The result points into `words`.
  [[nodiscard]] std::vector<CompilerArgument> read(std::span<const std::string> words) const;
  [[nodiscard]] Style style() const { return style_; }

 private:
  struct Match {
    const OptionRow* row = nullptr;
    size_t value_at = std::string_view::npos;  // The offset of a joined value in the word, if there is one.
  };

  struct Spelling {
    std::string_view name;  // Without the first dash.
    const OptionRow* row = nullptr;
  };

  [[nodiscard]] const OptionRow* row_named(std::string_view name) const;
  [[nodiscard]] Match match(std::string_view word) const;
  [[nodiscard]] bool is_input(std::string_view word) const;

  Style style_;
  // Both are indexed by a name's first byte. The prefixes are the spellings that a value may be joined to,
  // longest first.
  std::array<std::vector<Spelling>, 256> spellings_, prefixes_;
};

}  // namespace ktrace::attribute
