#include "attribute/compilers/go_and_java.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "base/path.h"
#include "base/text.h"

namespace ktrace::attribute {
namespace {

// A command's words, with those of its @files in their places. Neither toolchain nests them.
struct ExpandedWords {
  std::vector<std::string> words;
  std::string unread;  // An @file that could not be read.

  ExpandedWords(std::span<const std::string> arguments, const ResponseReader& read_response) {
    for (const std::string& word : arguments) {
      if (!word.starts_with('@')) {
        words.push_back(word);
      } else if (const auto text = read_response(word.substr(1))) {
        std::ranges::move(split_shell_line(*text), std::back_inserter(words));
      } else {
        unread = word;
      }
    }
  }

  // The last value that was given as `OPTION VALUE` or `OPTION=VALUE`.
  [[nodiscard]] std::string value_of(std::string_view option) const {
    std::string value;
    for (size_t at = 0; at < words.size(); ++at) {
      const std::string_view word = words[at];
      if (word == option && at + 1 < words.size()) value = words[++at];
      if (word.starts_with(option) && word.substr(option.size()).starts_with('='))
        value = word.substr(option.size() + 1);
    }
    return value;
  }

  [[nodiscard]] std::string first_of(std::string_view options) const {
    const auto found =
        std::ranges::find_if(words, [&](const std::string& word) { return has_word(options, word); });
    return found != words.end() ? *found : "";
  }

  [[nodiscard]] std::vector<std::string> ending_in(std::string_view suffix) const {
    std::vector<std::string> found;
    std::ranges::copy_if(words, std::back_inserter(found), [&](const std::string& word) {
      return !word.starts_with('-') && word.ends_with(suffix);
    });
    return found;
  }
};

// One compile can have thousands of sources.
std::string short_list(std::span<const std::string> sources) {
  constexpr size_t kMostListed = 3;
  if (sources.size() <= kMostListed) return join(sources, " ");
  return *std::ranges::min_element(sources) + " and " + std::to_string(sources.size() - 1) + " more";
}

// `name` is empty if the command has no input that could be seen.
Compile compile_of(const ExpandedWords& line, std::string_view questions, Compile compile) {
  if (const std::string question = line.first_of(questions); !question.empty())
    return {.name = question, .kind = "probe", .output = "", .compiler = compile.compiler};
  if (!compile.name.empty()) return compile;
  compile.name = line.unread.empty() ? "(no input)" : line.unread;
  compile.kind = line.unread.empty() ? "probe" : "";
  return compile;
}

}  // namespace

std::optional<Compile> describe_go_tool(std::string_view path, std::span<const std::string> arguments,
                                        const ResponseReader& read_response) {
  const std::string_view tool = base_name(path);
  if (!has_word("compile asm link", tool) || !dir_name(dir_name(path)).ends_with("pkg/tool"))
    return std::nullopt;
  const ExpandedWords line(arguments, read_response);
  Compile compile{
      .name = "", .kind = "compile", .output = line.value_of("-o"), .compiler = "go " + std::string(tool)};
  if (tool == "link") {
    compile.kind = "link";
    if (compile.output.empty() && line.unread.empty() && !line.words.empty()) compile.output = "a.out";
    compile.name = compile.output;
  } else if (tool == "asm") {
    compile.name = short_list(line.ending_in(".s"));
    // This first pass only lists the symbols, for the compiler.
    if (!line.first_of("-gensymabis").empty()) compile.kind = "preprocess";
  } else {
    compile.name = line.value_of("-p");
    // Every program's package is `main`.
    if (compile.name.empty() || compile.name == "main") compile.name = short_list(line.ending_in(".go"));
  }
  return compile_of(line, "-V -V=full -h -help", std::move(compile));
}

Compile describe_javac(std::span<const std::string> arguments, const ResponseReader& read_response) {
  const ExpandedWords line(arguments, read_response);
  std::string name = short_list(line.ending_in(".java"));
  for (const char* option : {"--module", "-m"}) {
    if (name.empty()) name = line.value_of(option);
  }
  // With sources, it prints its version and goes on.
  const std::string_view questions = name.empty() ? "-version --version -help --help" : "";
  return compile_of(line, questions,
                    {.name = name, .kind = "compile", .output = line.value_of("-d"), .compiler = "javac"});
}

}  // namespace ktrace::attribute
