#include "attribute/compilers/command_line.h"

#include <algorithm>
#include <map>

#include "base/path.h"
#include "base/text.h"

namespace ktrace::attribute {
namespace {

constexpr std::string_view kHeaderSuffixes = "h hh H hp hxx hpp HPP h++ tcc";
constexpr std::string_view kSourceSuffixes =
    "c i ii cc cp cxx cpp CPP c++ C cppm ccm cxxm c++m ixx m mi mm M mii s S sx "
    "f F for FOR ftn FTN fpp FPP f90 F90 f95 F95 f03 F03 f08 F08 "
    "cu cui ptx hip cl clcpp ll go d adb ads";
constexpr int kMaxResponseFiles = 16;

std::string_view suffix_of(std::string_view path) {
  const std::string_view file = base_name(path);
  const size_t dot = file.rfind('.');
  return dot == file.npos ? "" : file.substr(dot + 1);
}

std::string with_suffix(std::string_view path, std::string_view suffix) {
  const std::string_view file = base_name(path);
  return std::string(file.substr(0, file.rfind('.'))).append(suffix);
}

// A response file may stand anywhere, even for an option's value, so response files are expanded before any
// option is parsed.
std::vector<std::string> expand_responses(std::span<const std::string> words, const Grammar& grammar,
                                          const ResponseReader& read, int& files_left) {
  std::vector<std::string> expanded;
  for (size_t index = 0; index < words.size();) {
    const std::string& word = words[index];
    std::string path = word.starts_with('@') ? word.substr(1) : "";
    size_t length = 1;
    if (grammar.style() == Grammar::Style::nvcc && path.empty() && word.starts_with('-')) {
      const auto found = grammar.read(words.subspan(index, std::min<size_t>(2, words.size() - index)));
      if (!found.empty() && found[0].meaning == Meaning::response_file) {
        path = found[0].value;
        length = word.find('=') == word.npos ? 2 : 1;
      }
    }
    const auto text = !path.empty() && files_left-- > 0 ? read(path) : std::nullopt;
    if (text) {
      std::ranges::move(expand_responses(split_shell_line(*text), grammar, read, files_left),
                        std::back_inserter(expanded));
    } else {
      std::ranges::copy(words.subspan(index, length), std::back_inserter(expanded));
    }
    index += length;
  }
  return expanded;
}

// The last option of each meaning.
class GivenOptions {
 public:
  explicit GivenOptions(std::span<const CompilerArgument> arguments) {
    for (const CompilerArgument& argument : arguments) {
      CompilerArgument& last = last_[argument.meaning];
      // cl's /EP after /P still writes the file.
      if (last.default_name.empty() || !argument.default_name.empty()) last = argument;
    }
  }

  [[nodiscard]] bool has(Meaning meaning) const { return last_.contains(meaning); }
  // Returns an empty argument if no option had this meaning.
  [[nodiscard]] CompilerArgument operator[](Meaning meaning) const {
    return has(meaning) ? last_.at(meaning) : CompilerArgument{};
  }

  // The suffix of the output of the driver's last phase. Empty if the driver goes on to link.
  [[nodiscard]] std::string_view stop_suffix() const {
    const auto suffix =
        (*this)[has(Meaning::stop_early) ? Meaning::stop_early : Meaning::stop_at_object].default_name;
    if (has(Meaning::emit_llvm)) return suffix == ".s" ? ".ll" : suffix == ".o" ? ".bc" : suffix;
    return suffix;
  }

 private:
  std::map<Meaning, CompilerArgument> last_;
};

void sort_inputs(CompilerCommand& command, std::span<const CompilerArgument> arguments, bool all_sources) {
  bool language_given = false;
  for (const CompilerArgument& argument : arguments) {
    if (argument.meaning == Meaning::language) language_given = argument.value != "none";
    if (argument.meaning != Meaning::input && argument.meaning != Meaning::source) continue;
    const std::string_view suffix = suffix_of(argument.value);
    const bool source = argument.meaning == Meaning::source || language_given || argument.value == "-" ||
                        has_word(kSourceSuffixes, suffix) || has_word(kHeaderSuffixes, suffix) ||
                        (all_sources && !has_word("o obj a lib so res", suffix));
    (source ? command.sources : command.other_inputs).emplace_back(argument.value);
  }
}

std::string default_output(const CompilerCommand& command, const GivenOptions& given) {
  if (command.preprocess || given.has(Meaning::syntax_only)) return "";
  const std::string_view suffix = given.stop_suffix();
  const bool alone = command.sources.size() == 1;
  if (alone && (suffix.empty() || suffix == ".o") && command.other_inputs.empty() &&
      has_word(kHeaderSuffixes, suffix_of(command.sources[0])) &&
      (!given.has(Meaning::language) || given[Meaning::language].value.ends_with("-header")))
    return command.sources[0] + ".gch";
  if (!suffix.empty() && !alone) return "";
  std::string file(given.has(Meaning::link_as) ? given[Meaning::link_as].default_name : "a.out");
  if (!suffix.empty()) file = with_suffix(command.sources[0], suffix);
  const std::string dir(given[Meaning::output_dir].value);
  return dir.empty() || dir.ends_with('/') ? dir + file : dir + "/" + file;
}

// cl names an output after the first input. An option may give its folder, or its name with or without a
// suffix.
std::string cl_output(const CompilerCommand& command, const GivenOptions& given,
                      std::span<const CompilerArgument> arguments) {
  const bool links = !command.preprocess && !given.has(Meaning::stop_at_object);
  std::string_view suffix =
      command.preprocess ? given[Meaning::preprocess].default_name : given.stop_suffix();
  if (links) suffix = given.has(Meaning::link_as) ? given[Meaning::link_as].default_name : ".exe";
  if (suffix.empty() || given.has(Meaning::syntax_only)) return "";
  const Meaning own = links                ? Meaning::program_output
                      : command.preprocess ? Meaning::preprocessed_output
                                           : Meaning::object_output;
  std::string named, first_input;
  for (const auto& [meaning, word, value, default_name] : arguments) {
    if (meaning == own || meaning == Meaning::output) named = value;
    if (first_input.empty() && (meaning == Meaning::input || meaning == Meaning::source)) first_input = value;
    if (links && meaning == Meaning::linker_argument &&
        has_word("/out: /OUT: -out: -OUT:", value.substr(0, 5)))
      named = value.substr(5);
  }
  if (!named.empty() && !named.ends_with('/')) return suffix_of(named).empty() ? named.append(suffix) : named;
  const bool known = command.unread.empty() && !first_input.empty() && (links || command.sources.size() == 1);
  return known ? named + with_suffix(first_input, suffix) : "";
}

}  // namespace

CompilerCommand read_compiler_command(const Driver& driver, std::span<const std::string> arguments,
                                      const ResponseReader& read_response) {
  int files_left = kMaxResponseFiles;
  std::vector<std::string> expanded;
  if (driver.grammar->style() == Grammar::Style::nvcc ||
      std::ranges::any_of(arguments, [](const std::string& word) { return word.starts_with('@'); })) {
    expanded = expand_responses(arguments, *driver.grammar, read_response, files_left);
    arguments = expanded;
  }
  const std::vector<CompilerArgument> read = driver.grammar->read(arguments);
  const GivenOptions given(read);
  CompilerCommand command;
  command.question = given[Meaning::question].word;
  command.preprocess = driver.only_preprocesses || given.has(Meaning::preprocess);
  command.output = given[Meaning::output].value;
  if (given.has(Meaning::response_file))
    command.unread = "@" + std::string(given[Meaning::response_file].value);
  sort_inputs(command, read, driver.only_preprocesses || given.has(Meaning::all_sources));
  if (driver.only_preprocesses && command.sources.size() > 1) {
    if (command.sources.size() == 2) command.output = command.sources[1];
    command.sources.resize(1);
  }
  command.names_output = !command.output.empty();
  // If the driver does not link, any input is a source: a linker script that is preprocessed, for example.
  if (command.sources.empty() && !given.has(Meaning::link_as) &&
      (command.preprocess || !given.stop_suffix().empty()))
    command.sources.swap(command.other_inputs);
  if (driver.grammar->style() == Grammar::Style::cl) {
    command.output = cl_output(command, given, read);
  } else if (!command.names_output && command.unread.empty()) {
    command.output = default_output(command, given);
  }
  return command;
}

}  // namespace ktrace::attribute
