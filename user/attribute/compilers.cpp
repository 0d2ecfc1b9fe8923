#include "attribute/compilers.h"

#include <algorithm>
#include <array>

#include "attribute/rustc.h"
#include "base/path.h"
#include "base/text.h"

namespace ktrace {
namespace {

template <size_t kSize>
using Words = std::array<std::string_view, kSize>;

constexpr auto kDrivers =
    std::to_array<std::string_view>({"cc", "c++", "gcc", "g++", "clang", "clang++", "cpp", "c89", "c99",
                                     "gfortran", "tcc", "zigcc", "emcc", "em++", "icx", "icpx", "nvcc"});
constexpr auto kWrappers = std::to_array<std::string_view>({"ccache", "sccache", "distcc", "icecc"});
constexpr auto kSourceSuffixes =
    std::to_array<std::string_view>({"c",   "i", "ii", "cc",  "cp",  "cxx", "cpp", "CPP", "c++", "C",  "cppm",
                                     "ixx", "m", "mm", "M",   "h",   "hh",  "H",   "hxx", "hpp", "s",  "S",
                                     "sx",  "f", "F",  "for", "f90", "F90", "f95", "f03", "f08", "cu", "ll"});
constexpr std::string_view kOptionsWithValue =
    "-A -B -D -F -I -J -L -T -U -e -l -u -z -MF -MJ -MQ -MT -Xassembler -Xclang -Xlinker -Xpreprocessor "
    "-arch "
    "-aux-info -dumpbase -dumpbase-ext -dumpdir -framework -gcc-toolchain -idirafter -imacros -imultiarch "
    "-imultilib -main-file-name -include -include-pch -iprefix -iquote -isysroot -isystem -ivfsoverlay "
    "-iwithprefix -iwithprefixbefore -mllvm -rpath -specs -target -wrapper --param --sysroot "
    "--serialize-diagnostics";
constexpr auto kQuestions =
    std::to_array<std::string_view>({"--version", "--help", "-###", "-print-", "--print-", "-dumpversion",
                                     "-dumpfullversion", "-dumpmachine", "-dumpspecs"});
// The marks of the trial programs that autoconf, CMake and Meson compile.
constexpr auto kTrialMarks = std::to_array<std::string_view>(
    {"conftest.", "CompilerId.", "CMakeScratch/", "CMakeTmp/", "cmTC_", "meson-private/", "sanitycheckc"});
constexpr int kMostResponseFiles = 16;

template <size_t kSize>
bool among(const Words<kSize>& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

std::vector<std::string> expand_responses(std::span<const std::string> arguments, const ResponseReader& read,
                                          int& files_left) {
  std::vector<std::string> expanded;
  for (const std::string& word : arguments) {
    const auto text = word.starts_with('@') && files_left-- > 0 ? read(word.substr(1)) : std::nullopt;
    if (text) {
      std::ranges::move(expand_responses(split_shell_line(*text), read, files_left),
                        std::back_inserter(expanded));
    } else {
      expanded.push_back(word);
    }
  }
  return expanded;
}

struct CommandLine {
  std::vector<std::string> sources, other_inputs;
  std::string output;
  std::string unread;       // An @file.
  std::string stop_suffix;  // ".o" for -c, ".s" for -S.
  bool preprocess = false;
  bool syntax_only = false;
  bool question = false;
};

void read_option(CommandLine& line, std::string_view word) {
  if (word == "-E" || word == "-M" || word == "-MM") line.preprocess = true;
  if (word == "-c" && line.stop_suffix.empty()) line.stop_suffix = ".o";
  if (word == "-S") line.stop_suffix = ".s";
  if (word == "-fsyntax-only") line.syntax_only = true;
  line.question |=
      std::ranges::any_of(kQuestions, [&](std::string_view start) { return word.starts_with(start); });
}

CommandLine parse(std::span<const std::string> words) {
  CommandLine line;
  bool language_given = false;
  for (size_t index = 0; index < words.size(); ++index) {
    const std::string& word = words[index];
    const auto value = [&] {
      return word.size() > 2 ? word.substr(2) : ++index < words.size() ? words[index] : "";
    };
    if (word.starts_with('@')) {
      line.unread = word;
    } else if (word == "-" || !word.starts_with('-')) {
      const size_t dot = word.rfind('.');
      const bool source = language_given || word == "-" ||
                          (dot != std::string::npos && among(kSourceSuffixes, word.substr(dot + 1)));
      (source ? line.sources : line.other_inputs).push_back(word);
    } else if (word.starts_with("-o")) {
      line.output = value();
    } else if (word.starts_with("--output=")) {
      line.output = word.substr(word.find('=') + 1);
    } else if (word == "--output") {
      if (++index < words.size()) line.output = words[index];
    } else if (word.starts_with("-x")) {
      language_given = value() != "none";
    } else if (has_word(kOptionsWithValue, word)) {
      ++index;
    } else {
      read_option(line, word);
    }
  }
  return line;
}

bool is_trial(std::string_view path) {
  return path == "/dev/null" || base_name(path) == "conftest" ||
         std::ranges::any_of(kTrialMarks,
                             [&](std::string_view mark) { return path.find(mark) != path.npos; });
}

std::string default_output(const CommandLine& line) {
  if (line.preprocess || line.syntax_only) return "";
  if (line.stop_suffix.empty()) return "a.out";
  if (line.sources.size() != 1) return "";
  const std::string_view file = base_name(line.sources[0]);
  return std::string(file.substr(0, file.rfind('.'))) + line.stop_suffix;
}

Compile classify(CommandLine line, std::span<const std::string> arguments) {
  Compile compile;
  // With no link to feed, any input is a source: a linker script, say.
  if (line.sources.empty() && (line.preprocess || !line.stop_suffix.empty()))
    line.sources.swap(line.other_inputs);
  if (line.sources.empty() && !line.unread.empty()) {
    compile.name = line.unread;
    compile.output = line.output;
    return compile;
  }
  if (line.question || (line.sources.empty() && line.other_inputs.empty() && line.output.empty())) {
    const auto option = std::ranges::find_if(
        arguments.rbegin(), arguments.rend(),
        [](const std::string& word) { return word.starts_with('-') && !word.starts_with("-D"); });
    compile.kind = "probe";
    compile.name = option != arguments.rend() ? *option : "(no input)";
    return compile;
  }
  compile.output = line.output.empty() && line.unread.empty() ? default_output(line) : line.output;
  compile.name = line.sources.empty() ? compile.output : join(line.sources, " ");
  if (is_trial(compile.name) || (compile.output != "/dev/null" && is_trial(compile.output))) {
    compile.kind = "probe";
  } else {
    compile.kind = line.preprocess ? "preprocess" : line.sources.empty() ? "link" : "compile";
  }
  return compile;
}

// Leaves the command that libtool is to run, or nothing if that is no compile and no link.
std::span<const std::string> libtool_command(std::span<const std::string> words) {
  std::string_view mode;
  for (; !words.empty() && words[0].starts_with('-'); words = words.subspan(1)) {
    if (words[0].starts_with("--mode=")) mode = std::string_view(words[0]).substr(words[0].find('=') + 1);
    if (words.size() < 2 || (words[0] != "--mode" && words[0] != "--tag")) continue;
    if (words[0] == "--mode") mode = words[1];
    words = words.subspan(1);
  }
  return mode == "compile" || mode == "link" ? words : words.first(0);
}

Compile classify(const RustcLine& line, std::span<const std::string> arguments) {
  if (line.question || line.source.empty()) return classify(CommandLine{}, arguments);
  return {.name = line.source, .kind = "compile", .output = line.output, .compiler = ""};
}

}  // namespace

// x86_64-linux-gnu-gcc-12 is gcc; gcc-ar-12 and clang-format are not.
bool is_driver(std::string_view name) {
  for (const std::string_view flavour : {"-posix", "-win32", ".real"}) {
    if (name.ends_with(flavour)) name.remove_suffix(flavour.size());
  }
  const size_t dash = name.rfind('-');
  if (dash != std::string_view::npos &&
      name.find_first_not_of("0123456789.", dash + 1) == std::string_view::npos) {
    name = name.substr(0, dash);
  }
  return among(kDrivers, name.substr(name.rfind('-') + 1));
}

bool is_libtool(std::string_view name) { return name.ends_with("libtool"); }

bool is_linker(std::string_view program) {
  const std::string_view name = program.substr(program.rfind('-') + 1);
  return has_word("collect2 ld lld mold", name) || name.starts_with("ld.");
}

std::optional<Compile> describe_compile(std::string_view program, bool script,
                                        std::span<const std::string> arguments,
                                        const ResponseReader& read_response) {
  while (among(kWrappers, program) || is_libtool(program)) {
    if (is_libtool(program)) arguments = libtool_command(arguments);
    // ccache takes settings, as NAME=VALUE, before the compiler.
    while (!arguments.empty() && arguments[0].find('=') < arguments[0].find('/'))
      arguments = arguments.subspan(1);
    if (arguments.empty()) return std::nullopt;
    program = base_name(arguments[0]);
    arguments = arguments.subspan(1);
  }
  std::string compiler(program);
  if (program == "rustc" || program == "clippy-driver") {
    Compile compile = classify(read_rustc_line(arguments), arguments);
    compile.compiler = compiler;
    return compile;
  }
  if (program == "zig" && !arguments.empty() && (arguments[0] == "cc" || arguments[0] == "c++")) {
    compiler += " " + arguments[0];
    arguments = arguments.subspan(1);
  } else if (!is_driver(program)) {
    return std::nullopt;
  }
  int files_left = kMostResponseFiles;
  CommandLine line = parse(expand_responses(arguments, read_response, files_left));
  if (script && line.sources.empty() && line.output.empty()) return std::nullopt;
  if (program.find("cpp") != std::string_view::npos) {
    line.preprocess = true;
    // cpp INPUT OUTPUT
    std::ranges::move(line.other_inputs, std::back_inserter(line.sources));
    if (line.sources.size() == 2) line.output = line.sources.back();
    line.sources.resize(std::min<size_t>(line.sources.size(), 1));
  }
  Compile compile = classify(std::move(line), arguments);
  compile.compiler = compiler;
  return compile;
}

bool learn_from_child(Compile& compile, std::string_view program, std::span<const std::string> arguments) {
  const CommandLine line = parse(arguments);
  if (program.starts_with("cc1") && compile.kind.empty() && line.sources.size() == 1) {
    compile.kind = is_trial(line.sources[0]) ? "probe" : line.preprocess ? "preprocess" : "compile";
    compile.name = line.sources[0];
    return true;
  }
  const bool linker = is_linker(program);
  if (line.output.empty() || !(linker || (program == "as" && compile.output.empty()))) return false;
  compile.output = line.output;
  if (linker && compile.kind.empty()) {
    compile.kind = "link";
    compile.name = line.output;
  }
  return true;
}

}  // namespace ktrace
