#include <string>
#include <vector>

#include "attribute/compilers/go_and_java.h"
#include "attribute/outputs/main_output.h"
#include "catch.h"
#include "script.h"

namespace ktrace {

using namespace std::chrono_literals;

namespace {

std::string main_of(std::string_view written, std::string_view redirected = "",
                    std::string_view cwd = "/src") {
  const MainOutput output = main_output(split_shell_line(written), redirected, cwd);
  return output.kind == MainOutput::Kind::scattered ? "scattered" : output.path;
}

// As "kind|name|output".
std::string go_or_java(std::string_view line) {
  const auto words = split_shell_line(line);
  const ResponseReader read = [](const std::string& path) {
    return path == "list" ? std::optional<std::string>("-d out\n\"b/B.java\"\nA.java C.java D.java")
                          : std::nullopt;
  };
  const auto arguments = std::span(words).subspan(1);
  auto compile = describe_go_tool(words[0], arguments, read);
  if (!compile) compile = describe_compile(words[0], false, arguments, read);
  return compile ? compile->kind + "|" + compile->name + "|" + compile->output : "none";
}

// Process 1 is a shell in /src, and files are recorded.
class LooseScript : public Script {
 public:
  explicit LooseScript(std::string_view command = "sh build.sh", FileScope scope = FileScope::all)
      : Script("", scope) {
    start(command);
  }

  void spawn(ProcessKey parent, ProcessKey child, std::string_view line, uint64_t input = 0,
             uint64_t output = 0) {
    fork(parent, child);
    Executed executed;
    executed.stdin_pipe = input;
    executed.stdout_inode = output;
    exec(child, line, std::move(executed));
  }

  void write(ProcessKey process, const std::string& path, uint64_t inode = 0) {
    play(process, FilesUsed{{{share({path, 0, inode}), FilesUsed::How::written}}});
  }

  // Ends a process that has done more than a brief helper does.
  void finish(ProcessKey process, int64_t written_bytes = 1, int wait_status = 0) {
    UsageDelta used;
    used.counters.add(Counter::run_ns, Nanos(1s).count());
    used.counters.add(Counter::written_bytes, written_bytes);
    play(process, std::move(used));
    exit(process, wait_status);
  }

  std::string recipe(int pid) { return jobs.contains(image(pid).job) ? job(pid).name : "(none)"; }
};

}  // namespace

TEST_CASE("the main output is one file, the first of a stem, or the folder of many") {
  CHECK(main_of("/src/a.o /src/a.d /src/.deps/a.Po /tmp/cc1.s /src/make.log") == "/src/a.o");
  CHECK(main_of("/src/parse.h /src/parse.c /src/parse.output") == "/src/parse.c");
  CHECK(main_of("'/src/A$1.class' /src/A.class /tmp/hsperfdata_me/12") == "/src/A.class");
  CHECK(main_of("/src/out/a/A.class /src/out/b/B.class") == "/src/out");
  CHECK(main_of("/src/out/A.class /src/outer/B.class") == "scattered");
  CHECK(main_of("/src/part.00 /src/part.01") == "scattered");
  CHECK(main_of("/src/test.log") == "/src/test.log");
  CHECK(main_of("/src/.sconsign.dblite /home/me/.cache/x /src/__pycache__/m.pyc /dev/shm/s /src/x.lock")
            .empty());
  CHECK(main_of("/home/me/.cache/b/a.o", "", "/home/me/.cache/b/src") == "/home/me/.cache/b/a.o");
  CHECK(main_of("/tmp/b/a.o /tmp/scratch", "", "/tmp/b") == "/tmp/b/a.o");
  CHECK(main_of("/a.o", "", "/") == "/a.o");
}

TEST_CASE("standard output is the main output only if no file is better") {
  CHECK(main_of("/src/a.d", "/src/a.i") == "/src/a.i");
  CHECK(main_of("/src/a.o", "/src/messages") == "/src/a.o");
  CHECK(main_of("/tmp/a.o", "/src/build.log") == "/tmp/a.o");
}

TEST_CASE("Go's tools and javac have compile rows, and their namesakes have none") {
  const std::string go = "/go/pkg/tool/linux_amd64/";
  CHECK(go_or_java(go + "compile -o w/_pkg_.a -p net/http -pack a.go b.go") == "compile|net/http|w/_pkg_.a");
  CHECK(go_or_java(go + "compile -o=m.a -p=main cmd/m.go") == "compile|cmd/m.go|m.a");
  CHECK(go_or_java(go + "asm -p math -o w/x.o ./x.s") == "compile|./x.s|w/x.o");
  CHECK(go_or_java(go + "asm -gensymabis -o w/symabis x.s y.s") == "preprocess|x.s y.s|w/symabis");
  CHECK(go_or_java(go + "link -o w/a.out -importcfg i m.a") == "link|w/a.out|w/a.out");
  CHECK(go_or_java(go + "link -V=full") == "probe|-V=full|");
  CHECK(go_or_java(go + "compile @gone") == "|@gone|");
  CHECK(go_or_java("/usr/bin/link a b") == "none");
  CHECK(go_or_java("./compile -o a.o a.go") == "none");
  CHECK(go_or_java("javac -cp lib.jar A.java") == "compile|A.java|");
  CHECK(go_or_java("javac @list") == "compile|A.java and 3 more|out");
  CHECK(go_or_java("javac -version") == "probe|-version|");
}

TEST_CASE("a compiler under no builder is named at its exec, also without files and if it fails") {
  LooseScript script("sh build.sh", GENERATE(FileScope::none, FileScope::builds, FileScope::all));
  script.spawn(1, 2, "cc -c a.c -o /src/obj/a.o");
  script.spawn(2, 3, "cc1 a.c");
  script.spawn(1, 4, "cc --version");
  script.spawn(1, 5, "cc -c a.c -o /dev/null");
  CHECK(script.recipe(3) == "obj/a.o");
  CHECK(script.job(2).named_by_key() == "output");
  CHECK(script.job(2).dir == "/src");
  CHECK(script.compiles.at(1).job == script.job(2).id);
  CHECK(script.recipe(4) == "(none)");
  CHECK(script.recipe(5) == "(none)");
  script.exit(2, 256);
  script.exit(1, 256);
  CHECK(script.failure().value_or(Failure()).recipe == "obj/a.o");
}

TEST_CASE("a command is named after the file that survives it, and a script after none") {
  LooseScript script;
  script.write(1, "/src/stamp");
  for (const ProcessKey each : {2U, 3U}) {
    script.spawn(1, each, "gen");
    script.write(each, "/src/new");
    script.play(each, NameChanged{NameChanged::Change::moved_away, "new", {}});
    script.play(each, NameChanged{NameChanged::Change::created, "gen" + std::to_string(each), {}});
    script.finish(each);
  }
  script.exit(1);
  CHECK(script.recipe(2) == "gen2");
  CHECK(script.recipe(3) == "gen3");
  CHECK(script.recipe(1) == "(none)");
}

TEST_CASE("a wrapper takes its child's name, unless it works or lasts much longer") {
  LooseScript script;
  for (const ProcessKey wrapper : {10U, 20U, 30U}) {
    script.spawn(1, wrapper, "sh -c cc");
    script.spawn(wrapper, wrapper + 1, "cc -c a.c");
    if (wrapper == 10) script.exit(wrapper);  // Before its child has left the CPU.
    script.finish(wrapper + 1);
    if (wrapper == 20) script.finish(wrapper);
  }
  script.wait(1s);
  script.exit(30);
  CHECK(script.recipe(10) == "a.o");
  CHECK(script.job(10).parent == script.job(11).id);
  CHECK(script.recipe(20) == "(none)");
  CHECK(script.recipe(30) == "(none)");
}

TEST_CASE("a command gets the file that its parent opened only if it wrote to that as its output") {
  LooseScript script;
  script.write(1, "/src/out", 7);
  script.spawn(1, 2, "gen", 0, 7);
  script.spawn(2, 3, "helper", 0, 7);
  script.finish(3);
  script.finish(2, 0);
  script.spawn(1, 4, "other", 0, 8);
  script.finish(4);
  script.spawn(1, 5, "silent", 0, 7);
  script.finish(5, 0);
  CHECK(script.recipe(2) == "out");
  CHECK(script.job(3).parent == script.job(2).id);
  CHECK(script.recipe(4) == "(none)");
  CHECK(script.recipe(5) == "(none)");
}

TEST_CASE("a pipeline has the name of its last command, whichever ends first") {
  LooseScript script;
  script.write(1, "/src/out", 7);
  script.spawn(1, 2, "gen", 0, 100);
  script.spawn(1, 3, "sort", 100, 101);
  script.spawn(1, 4, "head", 101, 7);
  const auto order = GENERATE(std::vector<ProcessKey>{2, 3, 4}, std::vector<ProcessKey>{4, 2, 3},
                              std::vector<ProcessKey>{4, 3, 2});
  for (const ProcessKey each : order) script.finish(each);
  for (const int each : {2, 3, 4}) CHECK(script.recipe(each) == "out");
}

TEST_CASE("what feeds a loop is not named after one of the loop's commands") {
  LooseScript script;
  script.spawn(1, 2, "find", 0, 100);
  script.fork(1, 3);
  script.spawn(3, 4, "cc -c a.c", 100);
  script.finish(2);
  script.finish(4);
  CHECK(script.recipe(2) == "(none)");
}

TEST_CASE("a child that wrote nothing shares its parent's name only if it can have helped") {
  LooseScript script;
  script.spawn(1, 2, "helper");
  script.finish(2, 0, 256);
  script.write(1, "/src/config.h");
  script.spawn(1, 3, "test");
  script.wait(1s);
  script.finish(3);
  script.exit(1);
  CHECK(script.recipe(2) == "config.h");
  CHECK(script.job(2).kind == JobKind::step);  // Its failure is not the recipe's.
  CHECK(script.recipe(3) == "(none)");
}

TEST_CASE("a file that a child removed names nothing") {
  LooseScript script;
  script.write(1, "/src/scratch");
  script.spawn(1, 2, "rm scratch");
  script.play(2, NameChanged{NameChanged::Change::removed, "scratch", {}});
  script.exit(2);
  script.exit(1);
  CHECK(script.jobs.empty());
}

TEST_CASE("a brief command that wrote nothing has no job of its own") {
  LooseScript script;
  script.spawn(1, 2, "true");
  script.exit(2);
  CHECK(script.image(2).job == script.image(1).job);
}

TEST_CASE("a script that runs make has no name, and a command that it ends with has its own") {
  LooseScript script;
  script.write(1, "/src/stamp");
  script.spawn(1, 2, "make");
  script.exit(2);
  const Id first = script.image(1).job;
  script.exec(1, "cc -c a.c");
  CHECK(script.job(2).parent == 0);
  CHECK(!script.jobs.contains(first));
  CHECK(script.recipe(1) == "a.o");
}

TEST_CASE("SCons is the builder of the commands below it, and is not named after its files") {
  LooseScript script("scons -j3");
  script.write(1, "/src/config.log");
  script.spawn(1, 2, "sh -c cc");
  script.spawn(2, 3, "cc -c a.c");
  script.spawn(1, 4, "sh -c test");
  script.spawn(4, 5, "./test");
  script.finish(5);
  for (const ProcessKey each : {4U, 3U, 2U, 1U}) script.exit(each);
  CHECK(script.recipe(4) == "(test)");
  CHECK(script.recipe(5) == "(test)");
  CHECK(script.recipe(1) == "(scons)");
  CHECK(script.job(1).slots == 3);
  CHECK(script.job(3).parent == script.job(1).id);
}

}  // namespace ktrace
