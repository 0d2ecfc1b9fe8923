// What a build gives: command lines, and ninja's log.
#include "attribute/builders/ninja_log.h"
#include "attribute/compilers.h"
#include "script.h"
#include "targets.h"

namespace ktrace {

// A line for each command, as a shell would have it typed. The first starts the rest, and all of it is any
// @file.
void fuzz_commands(std::string_view bytes) {
  Script script;
  ProcessKey process = 0;
  for (const std::string_view line : split(bytes, '\n')) {
    const std::vector<std::string> words = split_shell_line(line);
    require(split_shell_line(shell_line(words)) == words);
    if (words.empty()) continue;
    const auto compile = describe_compile(words[0], false, std::span(words).subspan(1),
                                          [&](const std::string&) { return std::string(bytes); });
    require(!compile || !compile->compiler.empty());
    script.fork(process == 0 ? 0 : 1, process + 1);
    script.play(++process, ChangedDirectory{"/src"});
    script.exec(process, line);
    require(script.programs.rbegin()->second.argv.size() <= words.size());
    script.look(process, Family::open, words.back());
    script.play(1, Logged{std::string(line)});
    if (process > 1) script.exit(process, 1 << 8);
  }
  script.exit(1, 2 << 8);
  require(script.failure().has_value());
  script.misses();
}

// The bytes are both the log and the manifest. The log grows while the edges run.
void fuzz_ninja(std::string_view bytes) {
  require(NinjaLog().add(bytes) <= bytes.size());
  Script script;
  script.files["/src/build.ninja"] = bytes;
  script.start("ninja");
  const size_t third = bytes.size() / 3 + 1;
  ProcessKey edge = 1;
  for (const char* command :
       {"sh -c 'cc -c a.c -o a.o'", "sh -c 'ar rcs lib.a @lib.rsp'", "sh -c 'touch b'"}) {
    script.fork(1, ++edge);
    script.exec(edge, command);
    script.exit(edge);
    script.files["/src/.ninja_log"] += take_bytes(bytes, third);
  }
  script.exit(1);
  require(script.images.size() == edge);
}

}  // namespace ktrace
