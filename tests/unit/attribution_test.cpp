#include "catch.h"
#include "model/metrics.h"
#include "random_text.h"
#include "script.h"

namespace ktrace {
namespace {

Executed with_target(const std::string& value) {
  Executed executed;
  executed.variables = {"KTRACE_TARGET=" + value};
  return executed;
}

}  // namespace

TEST_CASE("the first exec renames a child's image, and each later one starts another") {
  Script script;
  script.start("sh");
  script.fork(1, 2);
  script.use(2, 1);
  script.exec(2, "env ls");
  script.use(2, 10);
  script.exec(2, "ls");
  script.use(2, 100);
  script.exit(2, 3 << 8);
  const Image& last = script.image(2);
  const Image& first = script.images.at(last.parent);
  CHECK((first.tool == "env" && first.forked && first.counters[Counter::stat] == 11 && !first.wait_status));
  CHECK((last.tool == "ls" && !last.forked && last.counters[Counter::stat] == 100 &&
         last.wait_status == 3 << 8));
  CHECK(first.end == last.start);
}

TEST_CASE("the counts of a process whose fork was lost are kept") {
  Script script;
  script.use(9, 5);
  script.exit(9);
  CHECK(script.image(9).tool == "(unknown)");
  CHECK(script.image(9).counters[Counter::stat] == 5);
}

TEST_CASE("a compile takes in its wrapper and its children, and a sub-make leaves its recipe") {
  Script script;
  script.start("make");
  script.fork(1, 2, MakeJob{false, "a.o"});
  script.exec(2, "ccache gcc -c a.c");
  script.fork(2, 3);
  script.exec(3, "gcc -c a.c");
  script.fork(1, 4, MakeJob{false, "sub"});
  script.exec(4, "make -sC one --directory=two");
  CHECK(script.compiles.size() == 1);
  CHECK(script.image(3).compile == script.image(2).compile);
  CHECK(script.job(3).name == "a.o");
  CHECK((script.job(4).name == "(make)" && script.job(4).dir == "/src/one/two"));
}

TEST_CASE("a compiler that is a script is read past its interpreter") {
  Script script;
  Executed wrapper;
  wrapper.path = "/tools/cc";
  wrapper.script = true;
  script.start("/bin/sh -e /tools/cc -c a.c", wrapper);
  script.exec(1, "zig cc -c a.c");
  REQUIRE(script.compiles.size() == 1);
  CHECK(script.compiles.at(1).name == "a.c");
}

TEST_CASE("a script that is only named like a compiler leaves the compiles under it their own rows") {
  Script script;
  Executed builder;
  builder.path = "./build-gcc";
  builder.script = true;
  script.start("/bin/sh ./build-gcc x86", builder);
  script.exec(1, "gcc -c a.c");
  REQUIRE(script.compiles.size() == 1);
  CHECK(script.compiles.at(1).name == "a.c");
}

TEST_CASE("a file written on the way to a stamp names no line") {
  Script script;
  script.start("make");
  for (const char* file : {"config.h", "stamp"}) script.play(1, FileTouched{false, file});
  for (const auto& [process, file] : {std::pair{2U, "config.h"}, {3U, "stamp"}}) {
    script.fork(1, process);
    script.play(process, FileTouched{true, file});
    script.exit(process);
  }
  for (const char* file : {"stamp", "config.h"}) script.play(1, FileTouched{false, file});
  CHECK(script.job(2).name == "(none)");
  CHECK(script.job(3).name == "stamp");
}

TEST_CASE("a target that a make only inherited names nothing") {
  Script script;
  script.start("make", with_target("0:outer"));
  script.fork(1, 2);
  script.exec(2, "true", with_target("0:outer"));
  script.fork(1, 3);
  script.exec(3, "true", with_target("1:a:b"));
  CHECK(script.job(2).name == "(none)");
  CHECK(script.job(3).name == "a:b");
}

TEST_CASE("inference needs a check before the write, and another after the line has ended") {
  Script script;
  script.start("make");
  script.play(1, FileTouched{false, "a.o"});
  script.fork(1, 2);
  script.play(2, FileTouched{true, "a.d"});
  script.play(2, FileTouched{true, "/src/x/../a.o"});
  script.play(1, FileTouched{false, "a.o"});
  script.exit(2);
  script.play(1, FileTouched{false, "a.d"});
  CHECK(script.job(2).name == "(none)");
  script.play(1, FileTouched{false, "a.o"});
  CHECK((script.job(2).name == "a.o" && script.job(2).named_by == NamedBy::inference));
}

TEST_CASE("in any tree of processes, each count, process and exec is in exactly one image") {
  RandomText random(5);
  for (int round = 0; round < 50; ++round) {
    Script script;
    script.start("make");
    std::vector<ProcessKey> threads = {1};
    int64_t processes = 1;
    int64_t execs = 1;
    int64_t stats = 0;
    for (int step = 0; step < 300 && !threads.empty(); ++step) {
      const size_t place = random.below(threads.size());
      const ProcessKey process = threads[place];
      const size_t action = random.below(6);
      if (action == 0) script.fork(process, threads.emplace_back(++processes));
      if (action == 1) script.play(threads.emplace_back(process), ThreadStarted{});
      if (action == 2) script.exec(process, ++execs % 3 == 0 ? "make" : "cc -c a.c");
      if (action == 3) script.tracker().publish_live();
      if (action >= 4) script.use(process, step);
      if (action >= 4) stats += step;
      if (action == 5) script.exit(process);
      if (action == 5) threads.erase(threads.begin() + static_cast<ptrdiff_t>(place));
    }
    for (const ProcessKey process : threads) script.exit(process);
    Totals totals;
    for (const auto& [id, image] : script.images) totals.add(image, image.start, image.end.value());
    REQUIRE(script.tracker().live_processes() == 0);
    REQUIRE((totals.processes == processes && totals.execs == execs));
    REQUIRE(totals.counters[Counter::stat].value_or(0) == stats);
  }
}

TEST_CASE("a row's wall time is the time in which any of its processes lived") {
  Totals totals;
  for (const auto& [start, end] : {std::pair{0, 10}, {2, 5}, {8, 12}, {20, 21}})
    totals.add({}, Nanos(start), Nanos(end));
  CHECK(totals.wall == Nanos(13));
}

TEST_CASE("a joined thread's status does not replace its process's") {
  Script script;
  script.start("rustc");
  script.play(1, ThreadStarted{});
  script.exit(1, 256);
  script.exit(1, 0);
  CHECK(script.image(1).wait_status == 256);
}

}  // namespace ktrace
