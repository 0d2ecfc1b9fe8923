#include <csignal>

#include "catch.h"
#include "script.h"

namespace ktrace {
namespace {

class FailingBuild : public Script {
 public:
  // A child that starts and ends.
  void child(ProcessKey parent, std::string_view line, int code, std::optional<MakeJob> job = {}) {
    fork(parent, ++last_, std::move(job));
    exec(last_, line);
    exit(last_, code << 8);
  }

  // Ends the first process, and gives "RECIPE: COMMAND".
  std::string culprit(int code) {
    exit(1, code << 8);
    const Failure found = failure().value_or(Failure());
    return found.recipe + ": " + join(found.argv, " ");
  }

 private:
  ProcessKey last_ = 100;
};

MakeJob recipe_for(const std::string& target) { return {false, target}; }

}  // namespace

TEST_CASE("a build that ends well has no failure, whatever failed in it") {
  FailingBuild build;
  build.start("make");
  build.child(1, "gcc -c a.c", 1, recipe_for("a.o"));
  build.exit(1);
  CHECK(!build.failure());
}

TEST_CASE("make's own message says which of its failed lines counts") {
  FailingBuild build;
  build.start("make -k");
  build.child(1, "gcc -c probe.c", 1, MakeJob{true, ""});
  build.child(1, "rm ignored", 1, recipe_for("clean"));
  build.child(1, "gcc -c a.c", 1, recipe_for("a.o"));
  build.play(1, Logged{"make: *** [Makefile:3: a.o] Error 1\n"});
  build.child(1, "gcc -c b.c", 1, recipe_for("b.o"));
  build.play(1, Logged{"make: *** [Makefile:3: b.o] Error 1\n"});
  CHECK(build.culprit(2) == "a.o: gcc -c a.c");
}

TEST_CASE("make's message also names a recipe that had no name") {
  FailingBuild build;
  build.start("make");
  build.child(1, "gcc -c a.c", 1);
  build.play(1, Logged{"make: *** [a.o] Error 1\n"});
  CHECK(build.culprit(2) == "a.o: gcc -c a.c");
}

TEST_CASE("an error of make's own is not laid on an ignored line") {
  FailingBuild build;
  build.start("make");
  build.child(1, "rm ignored", 1, recipe_for("clean"));
  build.play(1, Logged{"make: *** No rule to make target 'x', needed by 'all'.  Stop.\n"});
  CHECK(build.culprit(2) == ": make");
}

TEST_CASE("a line whose program is missing has no process, but has its recipe") {
  FailingBuild build;
  build.start("make");
  build.child(1, "gcc -c ignored.c", 1, recipe_for("all"));
  build.play(1, Logged{"make: *** [Makefile:3: all] Error 127\n"});
  CHECK(build.culprit(2) == "all: make");
}

TEST_CASE("a sub-make whose failure a script forgives is not the failure") {
  FailingBuild build;
  build.start("sh -c 'make || true; test -f a.o'");
  build.fork(1, 2);
  build.exec(2, "make");
  build.child(2, "gcc -c a.c", 1, recipe_for("a.o"));
  build.exit(2, 2 << 8);
  CHECK(build.culprit(1).starts_with(": sh -c"));
}

TEST_CASE("where make is not heard, the failure after which it started nothing counts") {
  FailingBuild build;
  build.start("make");
  build.child(1, "rm ignored", 1, recipe_for("clean"));
  build.child(1, "gcc -c a.c", 1, recipe_for("a.o"));
  CHECK(build.culprit(2) == "a.o: gcc -c a.c");
}

TEST_CASE("the search goes through wrappers, makes and shells, and stops at the compiler") {
  FailingBuild build;
  build.start("dpkg-buildpackage");
  build.fork(1, 2);
  build.exec(2, "make");
  build.fork(2, 3, recipe_for("a.o"));
  build.exec(3, "sh -c 'gcc -c a.c || { rm a.d; exit 1; }'");
  build.fork(3, 4);
  build.exec(4, "gcc -c a.c");
  build.child(4, "cc1 a.c", 1);
  build.exit(4, 1 << 8);
  build.child(3, "rm a.d", 0);
  build.exit(3, 1 << 8);
  build.exit(2, 2 << 8);
  CHECK(build.culprit(25) == "a.o: gcc -c a.c");
}

TEST_CASE("a probe is not the failure") {
  const auto culprit = [](const char* parent, const char* probe, const char* next = nullptr) {
    FailingBuild build;
    build.start(parent);
    build.child(1, probe, 1);
    if (next != nullptr) build.child(1, next, 0);
    return build.culprit(1).substr(2, 4);
  };
  CHECK(culprit("./configure", "gcc -c conftest.c") == "./co");
  CHECK(culprit("cmake .", "gcc -c try.c") == "cmak");
  CHECK(culprit("bash build.sh", "grep -q x a.c") == "bash");
  CHECK(culprit("bash build.sh", "gcc -c probe.c", "gcc -c a.c") == "bash");
  CHECK(culprit("bash -c 'gcc -c probe.c || true; exit 1'", "gcc -c probe.c") == "bash");
  CHECK(culprit("bash build.sh", "./gen") == "./ge");
}

TEST_CASE("whether memory ran out is unknown after a SIGKILL, and false otherwise") {
  for (const int status : {SIGKILL, SIGSEGV}) {
    FailingBuild build;
    build.start("gcc -c a.c");
    build.fork(1, 2);
    build.exit(2, status);
    build.exit(1, 1 << 8);
    CHECK(build.failure().value_or(Failure()).oom ==
          (status == SIGKILL ? std::nullopt : std::optional(false)));
  }
}

}  // namespace ktrace
