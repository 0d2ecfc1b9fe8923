#include "attribute/compilers.h"

#include <algorithm>
#include <array>

#include "attribute/compilers/command_line.h"
#include "attribute/compilers/go_and_java.h"
#include "attribute/rustc.h"
#include "base/path.h"
#include "base/text.h"

namespace ktrace::attribute {
namespace {

// Parts of the paths of the test programs that autoconf, CMake and Meson compile.
constexpr auto kFeatureTestMarks = std::to_array<std::string_view>(
    {"conftest.", "CompilerId.", "CMakeScratch/", "CMakeTmp/", "cmTC_", "meson-private/", "sanitycheckc"});

bool is_rustc(std::string_view program) { return program == "rustc" || program == "clippy-driver"; }

bool is_feature_test(std::string_view path) {
  return path == "/dev/null" || base_name(path) == "conftest" ||
         std::ranges::any_of(kFeatureTestMarks,
                             [&](std::string_view mark) { return path.find(mark) != path.npos; });
}

Compile classify(const CompilerCommand& command, std::span<const std::string> arguments) {
  Compile compile;
  if (!command.question.empty()) {
    compile.kind = "probe";
    compile.name = command.question;
    return compile;
  }
  if (command.sources.empty() && !command.unread.empty()) {
    compile.name = command.unread;
    compile.output = command.output;
    return compile;
  }
  if (command.sources.empty() && command.other_inputs.empty() && !command.names_output) {
    const auto option = std::ranges::find_if(
        arguments.rbegin(), arguments.rend(),
        [](const std::string& word) { return word.starts_with('-') && !word.starts_with("-D"); });
    compile.kind = "probe";
    compile.name = option != arguments.rend() ? *option : "(no input)";
    return compile;
  }
  compile.output = command.output;
  compile.name = command.sources.empty() ? compile.output : join(command.sources, " ");
  if (is_feature_test(compile.name) || (compile.output != "/dev/null" && is_feature_test(compile.output))) {
    compile.kind = "probe";
  } else {
    compile.kind = command.preprocess ? "preprocess" : command.sources.empty() ? "link" : "compile";
  }
  return compile;
}

// Returns the command that libtool will run, or nothing unless libtool's mode is compile or link.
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
  if (line.question.empty() && !line.source.empty())
    return {.name = line.source, .kind = "compile", .output = line.output, .compiler = ""};
  CompilerCommand command;
  command.question = line.question;
  command.unread = line.unread;
  command.output = line.output;
  return classify(command, arguments);
}

}  // namespace

// x86_64-linux-gnu-gcc-12 is gcc; gcc-ar-12 and clang-format are not.
bool is_driver(std::string_view name) { return find_driver(name).grammar != nullptr; }

bool is_libtool(std::string_view name) { return name.ends_with("libtool"); }

bool is_compiler_wrapper(std::string_view name) {
  return has_word("ccache sccache distcc icecc", name) || is_libtool(name);
}

bool is_linker(std::string_view program) {
  const std::string_view name = program.substr(program.rfind('-') + 1);
  return has_word("collect2 ld lld mold", name) || name.starts_with("ld.");
}

std::optional<Compile> describe_compile(std::string_view program, bool script,
                                        std::span<const std::string> arguments,
                                        const ResponseReader& read_response) {
  while (is_compiler_wrapper(program)) {
    if (is_libtool(program)) arguments = libtool_command(arguments);
    // ccache takes settings, as NAME=VALUE, before the compiler.
    while (!arguments.empty() && arguments[0].find('=') < arguments[0].find('/'))
      arguments = arguments.subspan(1);
    if (arguments.empty()) return std::nullopt;
    program = base_name(arguments[0]);
    arguments = arguments.subspan(1);
  }
  if (program == "javac") return describe_javac(arguments, read_response);
  std::string compiler(program);
  if (is_rustc(program)) {
    Compile compile = classify(read_rustc_line(arguments, read_response), arguments);
    compile.compiler = compiler;
    return compile;
  }
  if (program == "zig" && !arguments.empty() && (arguments[0] == "cc" || arguments[0] == "c++")) {
    compiler += " " + arguments[0];
    arguments = arguments.subspan(1);
    program = "clang";
  }
  const Driver driver = find_driver(program, arguments);
  if (driver.grammar == nullptr) return std::nullopt;
  const CompilerCommand command = read_compiler_command(driver, arguments, read_response);
  if (script && command.sources.empty() && !command.names_output) return std::nullopt;
  Compile compile = classify(command, arguments);
  compile.compiler = compiler;
  return compile;
}

bool learn_from_child(Compile& compile, std::string_view program, std::span<const std::string> arguments) {
  // rustc's linker says nothing about the crate, which rustc itself compiled.
  if (is_rustc(compile.compiler) || compile.compiler == "javac") return false;
  const CompilerCommand line = read_compiler_command({&grammar_of(program, arguments)}, arguments,
                                                     [](const std::string&) { return std::nullopt; });
  if (program.starts_with("cc1") && compile.kind.empty() && line.sources.size() == 1) {
    compile.kind = is_feature_test(line.sources[0]) ? "probe" : line.preprocess ? "preprocess" : "compile";
    compile.name = line.sources[0];
    return true;
  }
  const bool linker = is_linker(program);
  if (!line.names_output || !(linker || (program == "as" && compile.output.empty()))) return false;
  compile.output = line.output;
  if (linker && compile.kind.empty()) {
    compile.kind = "link";
    compile.name = line.output;
  }
  return true;
}

}  // namespace ktrace::attribute
