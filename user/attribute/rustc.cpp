#include "attribute/rustc.h"

#include <algorithm>
#include <array>

#include "attribute/compilers/grammar.h"
#include "base/text.h"

namespace ktrace::attribute {
namespace {

// `rustc --help -v`, of Rust 1.95.
constexpr auto kRustcOptions = std::to_array<OptionRow>({
    {Meaning::question, OptionForm::flag, "-V -vV -Vv --version -h --help"},
    {Meaning::question, OptionForm::separate, "--print --explain"},
    {Meaning::output, OptionForm::joined_or_separate, "-o"},
    {Meaning::output_dir, OptionForm::separate, "--out-dir"},
    {Meaning::other, OptionForm::joined_or_separate, "-A -C -D -F -L -W -Z -l"},
    {Meaning::other, OptionForm::separate,
     "--allow --cap-lints --cfg --check-cfg --codegen --color --crate-name --crate-type --deny "
     "--diagnostic-width --edition --emit --error-format --extern --forbid --force-warn --json "
     "--remap-path-prefix --remap-path-scope --sysroot --target --warn"},
});
// rustc prints these as it links, so it still compiles.
constexpr std::string_view kPrintedWhileLinking = "native-static-libs link-args";
constexpr int kMostArgumentFiles = 16;

// An @file has one argument a line, with no quoting, and names no further files.
std::vector<std::string> expand_argument_files(std::span<const std::string> arguments,
                                               const ResponseReader& read) {
  std::vector<std::string> words;
  int files_left = kMostArgumentFiles;
  for (const std::string& word : arguments) {
    const auto text = word.starts_with('@') && files_left-- > 0 ? read(word.substr(1)) : std::nullopt;
    if (!text) {
      words.push_back(word);
      continue;
    }
    for (const std::string_view line : split(*text, '\n'))
      words.emplace_back(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)));
  }
  return words;
}

std::string_view before_equals(std::string_view text) { return text.substr(0, text.find('=')); }

}  // namespace

RustcLine read_rustc_line(std::span<const std::string> arguments, const ResponseReader& read_response) {
  static const Grammar grammar(Grammar::Style::gnu, {kRustcOptions});
  const std::vector<std::string> words = expand_argument_files(arguments, read_response);
  RustcLine line;
  for (const auto& [meaning, word, value, makes] : grammar.read(words)) {
    const std::string_view option = before_equals(word);
    // Behind a wrapper, the path of rustc is an input too.
    if (meaning == Meaning::input && (word == "-" || word.ends_with(".rs"))) line.source = word;
    if (meaning == Meaning::response_file) line.unread = word;
    if (meaning == Meaning::question && !has_word(kPrintedWhileLinking, before_equals(value)))
      line.question = word;
    if (meaning == Meaning::output) line.output = value;
    if (meaning == Meaning::output_dir) line.out_dir = value;
    if (option == "--test") line.test = true;
    if (option == "--crate-name") line.crate = value;
    if (option == "--crate-type") line.crate_type = value;
    if (option == "--extern") line.externs.emplace_back(before_equals(value));
  }
  return line;
}

}  // namespace ktrace::attribute
