#include <fmt/format.h>

#include "attribute/builders/ninja_log.h"
#include "catch.h"
#include "random_text.h"
#include "script.h"

namespace ktrace {
namespace {

std::string log_line(int start, int end, const std::string& output, const std::string& command) {
  return fmt::format("{}\t{}\t0\t{}\t{:x}\n", start, end, output, ninja_hashes(command)[1]);
}

void run_child(Script& script, ProcessKey child, const std::string& line, int wait_status = 0) {
  script.fork(1, child);
  script.exec(child, line);
  script.exit(child, wait_status);
}

void run_edge(Script& script, ProcessKey child, const std::string& command, int wait_status = 0) {
  run_child(script, child, "/bin/sh -c " + shell_word(command), wait_status);
}

std::string named(Script& script, int pid) {
  const Job& job = script.job(pid);
  return job.name + "|" + job.dir + "|" + std::string(job.named_by_key());
}

}  // namespace

TEST_CASE("commands hash as they do in the logs of ninja 1.11 and 1.13") {
  std::string text = ":";
  for (int round = 0; round < 4; ++round) text += " abcdefghijklmnopqrstuvwxyz0123456789";
  const std::vector<std::array<uint64_t, 3>> logged = {
      {1, 0x2e49d2477c6737f0, 0xa2da22321247804b},  {3, 0xf2d1360f1675bfb3, 0xbae980166742c4ce},
      {4, 0xec018324a11ce21, 0x97e0d095040aee0d},   {7, 0x50c2e91ed79a6745, 0x6aad14337fb38b85},
      {8, 0x61593a6fe38ba7e8, 0x8f507c8ac2677406},  {16, 0x6cf406fe306b52f8, 0x8732a2ee5bb4306c},
      {17, 0xc7c6fa710cc5a22e, 0x4fa7e7782158064d}, {32, 0xc6d44dd0ef67693b, 0xc54d4bdf32df7f1b},
      {33, 0x14aa4dd4657f1303, 0x9f6452e14122fc7},  {48, 0x6263aae478ff206f, 0xcd5a1923854211de},
      {49, 0xd7655bea3c15cd15, 0x28953ab3e4d963d5}, {96, 0x5285b12041623fca, 0xe1e1945b989b6d3},
      {97, 0x944faf3da327e04c, 0x9dc534e087950e1a}, {130, 0xf6c5486c41e1cae9, 0x1d9f07548ea458f6},
  };
  for (const auto& [size, old_hash, new_hash] : logged)
    CHECK(ninja_hashes(text.substr(0, size)) == std::vector{old_hash, new_hash});
}

TEST_CASE("a log reads the same however it is cut, and whatever lies between its lines") {
  RandomText random(7);
  for (int round = 0; round < 200; ++round) {
    std::string text = "# ninja log v7\n";
    for (int edge = 0; edge < 5; ++edge)
      text += random.word(30) + "\n" + log_line(edge, 9, fmt::format("o{}", edge), std::to_string(edge));
    NinjaLog log;
    for (size_t taken = 0, written = 0; taken < text.size();) {
      written += random.below(40);
      taken += log.add(std::string_view(text).substr(taken, written - taken));
    }
    for (int edge = 0; edge < 5; ++edge) {
      const auto found = log.with_hash(ninja_hashes(std::to_string(edge))[1]);
      REQUIRE(found.size() == 1);
      REQUIRE(found[0]->output == fmt::format("o{}", edge));
    }
  }
}

TEST_CASE("an edge is named after its first output in the log") {
  Script script;
  script.files["/src/build.ninja"] = "builddir = out\n";
  script.files["/src/out/.ninja_log"] = log_line(0, 1, "p.c", "yacc p.y") + log_line(0, 1, "p.h", "yacc p.y");
  script.start("ninja");
  run_edge(script, 2, "yacc p.y");
  run_edge(script, 3, "false", 256);
  run_edge(script, 4, "cc -c a.c -o a.o", 256);
  run_edge(script, 5, "cc t.c -o t && ./t", 256);
  script.exit(1);
  CHECK(named(script, 1) == "(ninja)|/src|program");
  CHECK(named(script, 2) == "p.c|/src|ninja");
  CHECK(named(script, 3) == "(none)|/src|");
  CHECK(named(script, 4) == "a.o|/src|inferred");
  CHECK(named(script, 5) == "(none)|/src|");
}

TEST_CASE("edges with one command, or with a response file, are named by inference") {
  Script script;
  script.files["/src/.ninja_log"] = log_line(0, 0, "a", "true") + log_line(1, 1, "b", "true") +
                                    log_line(2, 2, "lib.a", "ar @lib.a.rsp;rspfile=a b");
  script.start("ninja");
  run_edge(script, 2, "true");
  run_edge(script, 3, "true");
  run_edge(script, 4, "ar @lib.a.rsp");
  script.exit(1);
  CHECK(named(script, 2) == "a|/src|inferred");
  CHECK(named(script, 3) == "b|/src|inferred");
  CHECK(named(script, 4) == "lib.a|/src|inferred");
}

TEST_CASE("a line of an earlier run does not name another edge") {
  Script script;
  script.files["/src/.ninja_log"] =
      log_line(0, 0, "old", "test -e flag") + log_line(0, 0, "b", "gone") + log_line(0, 0, "again", "date") +
      log_line(5, 9, "c", "with its response file") + log_line(9, 12, "now", "date");
  script.start("ninja");
  run_edge(script, 2, "test -e flag", 256);
  run_edge(script, 3, "cat b c.rsp >c");
  run_edge(script, 4, "date");
  script.exit(1);
  CHECK(named(script, 2) == "(none)|/src|");
  CHECK(named(script, 3) == "c|/src|inferred");
  CHECK(named(script, 4) == "now|/src|ninja");
}

TEST_CASE("the manifest names an edge that fails, and is read again once it has changed") {
  Script script;
  script.files["/src/other.ninja"] = "rule r\n  command = gen $in\nbuild a: r x\nbuild b: r y\n";
  script.start("ninja -vf other.ninja");
  run_edge(script, 2, "gen x", 256);
  script.files["/src/other.ninja"] = "rule r\n  command = gen $in\nbuild new: r y\nbuild c: r z\n";
  run_edge(script, 3, "gen y");
  script.files.clear();
  run_edge(script, 4, "gen z");
  CHECK(named(script, 2) == "a|/src|ninja");
  CHECK(named(script, 3) == "new|/src|ninja");
  CHECK(named(script, 4) == "c|/src|ninja");
}

TEST_CASE("the end of a large manifest is read if the log leaves an edge without a name") {
  Script script;
  script.files["/src/build.ninja"] =
      "rule r\n  command = gen $in\n#" + std::string(5 << 20, ' ') + "\nbuild a: r x\n";
  script.start("ninja");
  run_edge(script, 2, "gen x", 256);
  CHECK(named(script, 2) == "(none)|/src|");
  script.exit(1);
  CHECK(named(script, 2) == "a|/src|ninja");
}

TEST_CASE("samurai's edges with one command are told apart by the order of the log") {
  Script script;
  script.files["/src/build.ninja"] = "rule r\n  command = true\nbuild old: r\nbuild a a2: r\nbuild b: r\n";
  for (const char* output : {"old", "b", "a", "a2"})
    script.files["/src/.ninja_log"] += log_line(0, 0, output, "true");
  script.start("samu");
  run_edge(script, 2, "true");
  run_edge(script, 3, "true");
  run_edge(script, 4, "true", 256);
  script.exit(1);
  CHECK(named(script, 2) == "b|/src|inferred");
  CHECK(named(script, 3) == "a|/src|inferred");
  CHECK(named(script, 4) == "old|/src|inferred");
}

TEST_CASE("with no manifest, samurai's edge with a response file is named however long it took") {
  Script script;
  script.files["/src/.ninja_log"] = log_line(0, 0, "lib.a", "ar @lib.a.rsp;rspfile=a b");
  script.start("samu");
  script.fork(1, 2);
  script.exec(2, "/bin/sh -c 'ar @lib.a.rsp'");
  script.wait(std::chrono::seconds(1));
  script.exit(2);
  script.exit(1);
  CHECK(named(script, 2) == "lib.a|/src|inferred");
}

TEST_CASE("each unit of cargo has a name of its own") {
  const std::vector<std::pair<std::string, std::string>> units = {
      {"rustc -vV", "(cargo)|/src|program"},
      {"rustc - --crate-name ___ --print=file-names", "(cargo)|/src|program"},
      {"rustc --crate-name a_b --edition=2021 a-b/src/lib.rs --crate-type lib", "a_b|/src/a-b|cargo"},
      {"sccache rustc --crate-name app src/main.rs --crate-type bin", "app|/src|cargo"},
      {"rustc --crate-name app src/main.rs --crate-type bin --extern app=x.rlib", "app (bin)|/src|cargo"},
      {"rustc --crate-name it c/tests/it.rs --test", "it (test)|/src/c|cargo"},
      {"rustc --crate-name build_script_build a-b/build.rs --out-dir /t/debug/build/a-b-0123456789abcdef",
       "a-b (build script)|/src/a-b|cargo"},
      {"/t/debug/build/a-b-0123456789abcdef/build-script-build", "a-b (build script run)|/src|cargo"},
      {"/t/debug/deps/it-0123456789abcdef", "it (test run)|/src|cargo"},
      {"rustc --crate-name app src/main.rs --test", "app (unit test)|/src|cargo"},
      {"rustc --crate-name app examples/app.rs --crate-type bin", "app (example)|/src|cargo"},
      {"rustc @gone", "(none)|/src|"},
      {"rustdoc --crate-name app src/lib.rs", "app (doc)|/src|cargo"}};
  for (const auto& [line, name] : units) {
    Script script;
    script.start("cargo build");
    run_child(script, 2, line);
    CHECK(named(script, 2) == name);
  }
}

TEST_CASE("a configure step lasts from its check to its result") {
  Script script;
  script.start("/bin/bash ../configure --quiet");
  run_child(script, 2, "sed");
  script.play(1, Logged{"configure:10: checking for stdio.h\n"});
  script.play(1, Logged{"configure:11: gcc -c conftest.c >&5\n"});
  run_child(script, 3, "gcc -c conftest.c");
  script.play(1, Logged{"configure:12: result: yes\n"});
  run_child(script, 4, "cat");
  CHECK(named(script, 2) == "(configure)|/src|program");
  CHECK(named(script, 3) == "checking for stdio.h|/src|configure");
  CHECK(named(script, 4) == "(configure)|/src|program");
}

TEST_CASE("libtool and the two compiles under it are one invocation") {
  Script script;
  script.start("/bin/bash ../libtool --tag=CC --mode=compile gcc -c -o a.lo a.c");
  run_child(script, 2, "gcc -c a.c -fPIC -o .libs/a.o");
  run_child(script, 3, "gcc -c a.c -o a.o");
  REQUIRE(script.compiles.size() == 1);
  CHECK(script.compiles.at(script.image(3).compile).output == "a.lo");
}

TEST_CASE("an edge does not succeed by the end of one of its threads") {
  Script script;
  script.files["/src/.ninja_log"] = "0\t0\t1\tout\t1\n";
  script.start("ninja");
  script.fork(1, 2);
  script.exec(2, "sh -c 'link @args out'");
  script.play(2, ThreadStarted{});
  script.exit(2, 0);
  SECTION("it fails") {
    script.exit(2, 256);
    script.exit(1);
    CHECK(script.job(2).name == kNoRow);
  }
  SECTION("it succeeds") {
    script.exit(2, 0);
    script.exit(1);
    CHECK(script.job(2).name == "out");
  }
}

}  // namespace ktrace
