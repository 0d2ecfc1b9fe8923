#include "catch.h"
#include "random_text.h"
#include "script.h"

namespace ktrace {
namespace {

using Misses = std::map<std::string, int64_t>;

}  // namespace

TEST_CASE("a header's name decides between nested include directories") {
  Script script;
  script.start("gcc -c a.c -Iinc -I inc/sub/");
  script.fork(1, 2);
  script.exec(2, "cc1 a.c");
  for (const char* path : {"inc/x.h", "inc/sub/x.h", "/usr/local/include/x.h"})
    script.look(2, Family::open, path);
  script.look(2, Family::open, "/usr/include/x.h", Outcome::hit);
  for (const char* path : {"inc/sub/y.h", "inc/sub/sub/y.h", "/usr/local/include/sub/y.h"})
    script.look(2, Family::open, path);
  script.exit(2);
  CHECK(script.misses() == Misses{{"/src/inc -I", 2}, {"/src/inc/sub -I", 2}, {"/usr/local/include ", 2}});
}

TEST_CASE("the including file's folder is not the entry above it") {
  Script script;
  script.start("cc -c /src/lib/a.c -I/src");
  script.look(1, Family::open, "/src/lib/config.h");
  script.look(1, Family::open, "/src/config.h", Outcome::hit);
  CHECK(script.misses() == Misses{{"/src/lib ", 1}});
}

TEST_CASE("the directories that a driver adds by itself have no origin") {
  Script script;
  script.start("gcc a.c -Lmine");
  script.fork(1, 2);
  script.exec(2, "cc1 -isystem /built/in a.c");
  script.look(2, Family::open, "/built/in/x.h");
  script.fork(1, 3);
  script.exec(3, "ld -Lmine -L/built/lib");
  script.look(3, Family::open, "mine/libc.so");
  script.look(3, Family::open, "/built/lib/libc.so");
  CHECK(script.misses() == Misses{{"/built/in ", 1}, {"/built/lib ", 1}, {"/src/mine -L", 1}});
}

TEST_CASE("an entry is known however it was given or is spelt") {
  Script script;
  Executed executed;
  executed.variables = {"CPATH=/c", "C_INCLUDE_PATH=/s"};
  script.start("gcc a.c -isystem sys -Wl,-L,one,-Ltwo", executed);
  script.look(1, Family::readlink, "/src/sys/bits");
  for (const char* path : {"/c/x.h", "sys/x.h", "/s/x.h"}) script.look(1, Family::open, path);
  script.fork(1, 2);
  script.exec(2, "ld");
  for (const char* path : {"one/libq.a", "two/libq.a"}) script.look(2, Family::open, path);
  CHECK(script.misses() == Misses{{"/c -I", 1},
                                  {"/s -isystem", 1},
                                  {"/src/sys -isystem", 2},
                                  {"/src/one -L", 1},
                                  {"/src/two -L", 1}});
}

TEST_CASE("a PATH is recognised though it is first seen after it was searched") {
  Script script;
  script.start("sh");
  script.look(1, Family::stat, "/opt/bin/ls");
  script.look(1, Family::stat, "/opt/other/ls");
  script.fork(1, 2);
  Executed executed;
  executed.variables = {"PATH=/opt/bin/:/bin"};
  script.exec(2, "ls", executed);
  CHECK(script.misses() == Misses{{"/opt/bin PATH", 1}, {"/opt/other ", 1}});
}

TEST_CASE("a secret that is tried as a path is masked") {
  Script script;
  script.start("git");
  script.look(1, Family::stat, "https://me:hunter2@example.org/repo/.git");
  script.look(1, Family::stat, "/cache/ghp_0123456789abcdefghij/x");
  CHECK(script.misses() == Misses{{"/src/https:/***@example.org/repo ", 1}, {"/cache/*** ", 1}});
}

TEST_CASE("every miss is charged exactly once, whatever its spelling") {
  RandomText random(11);
  Script script;
  script.start("gcc -c a.c -Ia -Ia/b -I/ -I. -isystem /a -Lb");
  constexpr auto kPieces =
      std::to_array<std::string_view>({"a", "b", "/", "/", ".", "..", "x.so", "tls", "RCS"});
  constexpr int kLookups = 20000;
  for (int round = 0; round < kLookups; ++round) {
    std::string path;
    for (size_t piece = random.below(7); piece < 7; ++piece) path += kPieces.at(random.below(kPieces.size()));
    script.look(1, random.below(2) == 0 ? Family::open : Family::stat, path);
    if (random.below(50) == 0) script.play(1, ChangedDirectory{"/" + std::to_string(round)});
    if (random.below(500) == 0) script.exec(1, random.below(2) == 0 ? "ld -La" : "cc1");
  }
  int64_t sum = 0;
  for (const auto& [place, misses] : script.misses()) {
    REQUIRE(place.starts_with('/'));
    sum += misses;
  }
  CHECK(sum == kLookups);
}

}  // namespace ktrace
