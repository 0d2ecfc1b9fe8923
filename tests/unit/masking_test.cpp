#include "attribute/masking/masker.h"
#include "attribute/masking/word_shapes.h"
#include "catch.h"
#include "model/programs.h"
#include "model/secret_names.h"
#include "random_text.h"
#include "script.h"

namespace ktrace {
namespace {

// One build, in which only these paths exist.
class MaskedBuild {
 public:
  explicit MaskedBuild(Arguments arguments = Arguments::safe)
      : masker_({arguments, [](const std::string& path) {
                   return has_word("/usr /tmp /src/. /src/README /src/certs/id", path);
                 }}) {}

  // The words, joined by spaces.
  std::string stored(const std::vector<std::string>& argv, std::vector<std::string> variables = {}) {
    Executed executed;
    executed.argv = argv;
    executed.variables = std::move(variables);
    return join(masker_.mask_command(argv.at(0), executed, "/src"), " ");
  }
  std::string run(std::string_view line) { return stored(split_shell_line(line)); }
  std::string script(const std::string& text) { return stored({"sh", "-c", text}).substr(6); }

 private:
  Masker masker_;
};

using MaskedPairs = std::vector<std::pair<std::string, std::string>>;

}  // namespace

TEST_CASE("a name is a secret's by its words") {
  for (const char* name : {"API_KEY", "PGPASSWORD", "--auth-token", "-DKEY", "/DKEY", "-PstorePass",
                           "TOKEN_PROD", "GITHUB_PAT", "USER_PASSWORD", "_authToken", "Authorization"})
    CHECK((names_a_secret(name) ? "" : name) == std::string());
  for (const char* name :
       {"PATH", "PWD", "OLDPWD", "KEY_FILE", "-DMAX_TOKEN", "--no-auth", "SSH_AUTH_SOCK", "",
        "GIT_AUTHOR_NAME", "GIT_ASKPASS", "KEYBOARD", "--password-stdin", "-DHAVE_PASSWD_H"})
    CHECK((names_a_secret(name) ? name : "") == std::string());
}

TEST_CASE("a source passes on the variables that were asked for, and those that may hold a secret") {
  using namespace std::string_view_literals;
  CHECK(pick_variables("A=1\0B=2\0NPM_TOKEN=x\0proxy=http://u:p@h\0MAIL=a@b\0"sv,
                       std::vector<std::string>{"B"}) ==
        std::vector<std::string>{"B=2", "NPM_TOKEN=x", "proxy=http://u:p@h"});
}

TEST_CASE("named secrets are masked even when all arguments are stored") {
  const MaskedPairs cases = {
      {"x --password=abc word", "x --password=*** word"},
      {"x --api-key abc -v", "x --api-key *** -v"},
      {"x --password -abc --token --verbose", "x --password *** --token --verbose"},
      {"env 'DB_PASSWORD=two words' x", "env DB_PASSWORD=*** x"},
      {"cc '-DAPI_TOKEN=\"abc\"'", "cc -DAPI_TOKEN=***"},
      {"cmake -DAPI_TOKEN:STRING=abc", "cmake -DAPI_TOKEN:STRING=***"},
      {"git clone https://me:pw@host/r.git", "git clone https://***@host/r.git"},
      {"curl -H 'Authorization:Bearer abc' -sSu me:pw", "curl -H Authorization:*** -sSu me:***"},
      {R"(curl -d '{"password": "abc"}')", R"(curl -d {"password": "***"})"},
      {"mysql -uroot -pabc", "mysql -uroot -p***"},
      {"sh -c 'TOKEN=abc run --secret \"d e\"; KEY=$X ls'",
       "sh -c TOKEN=*** run --secret \"***\"; KEY=$X ls"},
      {"x ghp_0a1B2c3D4e5F6g7H8i9J0k", "x ***"},
  };
  for (const auto& [typed, stored] : cases) CHECK(MaskedBuild(Arguments::all).run(typed) == stored);
}

TEST_CASE("what is known to be harmless is stored whole") {
  for (const char* line : {
           "gcc -DHAVE_GETPWNAM -DUSE_AUTH=1 -DMAX_TOKEN=64 -DTOKEN_LIMIT=99999 -Iinclude token.c -o secret",
           "gcc -c sk-learn-helpers-v2-main.c -fpass-plugin=p -DNAME=\"fork\" -Wl,-z,now -lcrypto",
           "x86_64-linux-gnu-ld -m elf_x86_64 --build-id=sha1 -o vmlinux --whole-archive built-in.a",
           "rustc --crate-name demo -C metadata=4f2a9c0d11e3b7a8 --cfg feature=std",
           "configure --with-secret=no --without-cookie --prefix=/usr --host=aarch64-linux-gnu CFLAGS=-O2",
           "make -sj8 -C sub V=1 ARCH=x86_64 obj=kernel/sched install-strip",
           "cmake -DCMAKE_BUILD_TYPE=Release -G Ninja -S . --target check",
           "env LC_ALL=C nice -n 5 ccache gcc -Wall -o prog",
           "git describe --always README",
           "mkdir -p out/deep",
           "bash -eo pipefail gen.sh",
           "make BOARD=stm32f407disco nrf52840dk XMLHttpTest",
           "check.sh gcc -Wall -DNAME=missing_syscalls",
           "ld -plugin-opt=-pass-through=-lgcc_s -lgcc_s",
           "tool -rf --dry-run 0.5 gen/out.h --key certs/id",
       })
    CHECK(MaskedBuild().run(line) == join(split_shell_line(line), " "));
}

TEST_CASE("every other word is masked") {
  const MaskedPairs cases = {
      {"tool hunter -x hunter --any=hunter ANY=hunter -xhunter 123456",
       "tool *** -x *** --any=*** ANY=*** -x*** ***"},
      {"curl https://host.invalid/hook/hunter", "curl ***"},
      {"make ANY=hunter all", "make ANY=*** all"},
      {"make URL:=https://host.invalid/hunter ANY?=a/hunter", "make URL:=*** ANY?=***"},
      {"tool --cc gcc -x hunter", "tool --cc gcc -x ***"},
      {"check.sh gcc -Wall --license hunter", "check.sh gcc -Wall --license ***"},
      {"find . -exec tool hunter ;", "find . -exec tool *** ;"},
      {"curl host.invalid/q7ZtB0xkW3pLm9/x.json", "curl ***"},
      {"gcc --define-macro=X=q7ZtB0xkW3pLm9", "gcc --define-macro=X=***"},
      {"git push hunter", "git push ***"},
      {"env -u hunter tool hunter", "env -u *** tool ***"},
      {"tool gcc hunter", "tool gcc ***"},
      {"tool aHVudGVyMjM0NTY3OA==", "tool ***"},
      {"clang-cl /DSTAMP=q7ZtB0xkW3pLm9 /D B=Hx81kQp0Zr7vWm /DN=7", "clang-cl /DSTAMP=*** /D B=*** /DN=7"},
      {"gcc -DSTAMP=q7ZtB0xkW3pLm9 -DN=7", "gcc -DSTAMP=*** -DN=7"},
  };
  for (const auto& [typed, stored] : cases) CHECK(MaskedBuild().run(typed) == stored);
}

TEST_CASE("a script keeps its shape, and each of its commands is judged by its own program") {
  const MaskedPairs cases = {
      {"set -e; cd sub && gcc -DV=\\\"1\\\" -c a.c -o a 2>/dev/null", ""},
      {"if test -f a.o; then rm -f a.o *.lo; fi; $CC -o \"$out\"", ""},
      {"echo hunter | docker login --password-stdin", "echo *** | docker login --password-stdin"},
      {"A=hunter tool \"$(echo hunter)\" `tool hunter` x${B}hunter",
       "A=*** tool $(echo ***) `tool ***` x${B}***"},
      {"tool ${A:-hunter}", "tool ${A***"},
      {"$TOOL hunter; $(which tool) hunter", "$TOOL ***; $(which tool) ***"},
      {"for x in hunter; do tool $x; done", "for x in ***; do tool $x; done"},
      {"case $x in hunter|other) ls;; third) pwd;; esac", "case $x in ***|***) ls;; ***) pwd;; esac"},
      {"cat <<END >out\nhunter\nEND", "cat <<*** >out\n***"},
      {"tool <<<hunter # hunter", "tool <<<*** #***"},
      {R"(gcc -DKEY=\"abc\" -c a.c && tool hunter)", R"(gcc -DKEY=\"***\" -c a.c && tool ***)"},
      {"list=(hunter other)", "list=(*** ***)"},
      {"tool \\\n hunter", "tool \\\n ***"},
      {"sh -c 'tool hunter'", "sh -c 'tool ***'"},
  };
  for (const auto& [typed, stored] : cases)
    CHECK(MaskedBuild().script(typed) == (stored.empty() ? typed : stored));
}

TEST_CASE("a value that was masked once is masked wherever it comes again") {
  MaskedBuild build;
  build.run("make TOKEN=swordfish ANY=q7ZtB0xk NAME=hunter2");
  build.stored({"true"}, {"DEPLOY_KEY=marlin", "proxy=http://me:sturgeon@host"});
  CHECK(build.run("gcc -DA=swordfish -Iq7ZtB0xk/x -DB=hunter2 -o marlin.o -DC=sturgeon") ==
        "gcc -DA=*** -I***/x -DB=*** -o ***.o -DC=***");
}

TEST_CASE("a word that was harmless is masked as soon as it is known to hold a secret") {
  const std::string line = "gcc -Ilib/swordfish/x -Iq7ZtB0xk/y";
  MaskedBuild build;
  for (int round = 0; round < 3; ++round) REQUIRE(build.run(line) == line);
  SECTION("from an earlier command") {
    build.run("make TOKEN=swordfish");
    CHECK(build.run(line) == "gcc -Ilib/***/x -Iq7ZtB0xk/y");
  }
  SECTION("from its own environment") {
    CHECK(build.stored(split_shell_line(line), {"TOKEN=swordfish"}) == "gcc -Ilib/***/x -Iq7ZtB0xk/y");
  }
  SECTION("from a later word of its own command") {
    CHECK(build.run(line + " -DTOKEN=swordfish") == "gcc -Ilib/***/x -Iq7ZtB0xk/y -DTOKEN=***");
  }
  SECTION("from its place after an option") {
    CHECK(build.run("gcc --password -Iq7ZtB0xk/y") == "gcc --password ***");
  }
  SECTION("but not by another program, for which it is not known to be harmless") {
    CHECK(build.run("tool -Ilib/swordfish/x") == "tool -I***");
  }
}

TEST_CASE("a value that was let through as a file is masked once the file has gone") {
  bool exists = true;
  Masker masker({Arguments::all, [&](const std::string& /*path*/) { return exists; }});
  Executed executed;
  executed.argv = {"tool", "--key=certs/id"};
  for (int round = 0; round < 3; ++round)
    REQUIRE(masker.mask_command("tool", executed, "/src") == executed.argv);
  exists = false;
  CHECK(masker.mask_command("tool", executed, "/src").at(1) == "--key=***");
}

TEST_CASE("a name that was harmless is masked as soon as it is known to hold a secret") {
  Masker masker({});
  const auto masked = [&](std::string name) {
    masker.mask_name(name);
    return name;
  };
  const auto learn = [&](const std::string& word) {
    Executed executed;
    executed.argv = {"tool", word};
    masker.mask_command("tool", executed, "/src");
  };
  const std::string name = "/src/swordfish/q7ZtB0xk";
  for (int round = 0; round < 3; ++round) {
    REQUIRE(masked(name) == name);
    REQUIRE(masked("/src/TOKEN=marlin") == "/src/TOKEN=***");
  }
  learn("TOKEN=swordfish");
  for (int round = 0; round < 3; ++round) REQUIRE(masked(name) == "/src/***/q7ZtB0xk");
  REQUIRE(masked("/src/q7ZtB0xk") == "/src/q7ZtB0xk");
  learn("q7ZtB0xk");
  CHECK(masked("/src/q7ZtB0xk") == "/src/***");
}

TEST_CASE("a token that each command holds stays known as harmless, however many others come and go") {
  MaskedBuild build;
  for (int round = 0; round < 30'000; ++round)
    build.stored({"gcc", "-I/nix/q7ZtB0xkW3pLm9", "abcdef" + std::to_string(1'000'000 + round)});
  CHECK(build.run("gcc -DID=q7ZtB0xkW3pLm9") == "gcc -DID=q7ZtB0xkW3pLm9");
}

TEST_CASE("harmless texts are kept in bounded memory, and only for their version") {
  HarmlessTexts texts;
  texts.add("first", 1);
  CHECK(texts.contains("first", 1));
  CHECK_FALSE(texts.contains("firs", 1));
  CHECK_FALSE(texts.contains("first", 2));
  texts.add("second", 2);
  CHECK_FALSE(texts.contains("first", 2));
  for (int number = 0; number < 40'000; ++number) texts.add(std::to_string(number), 2);
  CHECK_FALSE(texts.contains("second", 2));
  CHECK(texts.contains("39999", 2));
}

TEST_CASE("a plain word, a setting or a temporary file's name does not mask the paths that hold it") {
  MaskedBuild build;
  build.run("echo test 'PASS: test' x86_64 'CC gen/a1B2c3D4e5.o' /tmp/tmp.Zk3x9QpL/list");
  build.stored({"true"}, {"USE_TOKEN=true", "SIGNING_KEY=certs/id", "TOKEN=true"});
  const std::string line = "gcc -Itest/x86_64/true -I/tmp/tmp.Zk3x9QpL certs/id -o gen/a1B2c3D4e5.o";
  CHECK(build.run(line) == line);
}

TEST_CASE("names that people choose are not taken for random") {
  for (const char* name : {"sha256sum", "powerpc64le", "TestRunnerMain", "syscallhdr", "CMakeCCompilerId",
                           "setlocalversion", "loongarch64", "x86_64-w64-mingw32", "kallsyms", "stm32f4xx",
                           "STM32F407xx", "nRF52840dk", "XMLHttpTest"})
    CHECK((is_plain_name(name) ? "" : name) == std::string());
}

TEST_CASE("overlapping values leave no part of either") {
  ValueSet values;
  values.add("abcdef");
  values.add("defghi");
  std::string text = "<abcdefghi> abcdefabcdef abc";
  values.mask_in(text);
  CHECK(text == "<***> ****** abc");
}

TEST_CASE("a full set forgets its oldest values, but none that is still being added") {
  ValueSet values;
  values.add("forgotten");
  for (int number = 0; number < 50'000; ++number) {
    values.add("value" + std::to_string(number));
    values.add("repeated");
  }
  CHECK(!values.contains("forgotten"));
  CHECK(values.contains("repeated"));
}

TEST_CASE("a named secret is masked whatever surrounds it") {
  RandomText random(3);
  for (int round = 0; round < 2000; ++round) {
    const std::string script = random.word() + "\nMY_SECRET=hunter2 " + random.word();
    for (const Arguments arguments : {Arguments::safe, Arguments::all})
      REQUIRE(MaskedBuild(arguments).stored({"sh", "-c", script, random.word()}).find("hunter2") ==
              script.npos);
  }
}

TEST_CASE("a word is put back once it proves to be a path") {
  Script script;
  script.start("tool read --out=made other");
  CHECK(join(script.programs[1].argv, " ") == "tool *** --out=*** ***");
  script.look(1, Family::open, "read", Outcome::hit);
  script.look(1, Family::open, "other", Outcome::miss);
  script.files["/src/made"] = "";
  script.exit(1);
  CHECK(join(script.programs[1].argv, " ") == "tool read --out=made ***");
}

TEST_CASE("a secret is masked in recipes, compiles, directories and searched paths") {
  Script script;
  script.start("make TOKEN=swordfish");
  script.fork(1, 2, MakeJob{false, "swordfish.o"});
  script.play(2, ChangedDirectory{"/src/swordfish"});
  script.exec(2, "gcc -c swordfish.c");
  script.look(2, Family::stat, "/no/swordfish/x");
  CHECK(script.job(2).name == "***.o");
  CHECK(script.compiles[1].name == "***.c");
  CHECK(script.image(2).cwd == "/src/***");
  CHECK(script.misses().contains("/no/*** "));
}

TEST_CASE("the stored hash of a masked command cannot confirm a guess") {
  Script script;
  script.start("tool hunter");
  using namespace std::string_view_literals;
  CHECK(script.programs[1].command_hash != hash_text("tool\0hunter"sv));
}

}  // namespace ktrace
