#include <random>

#include "base/error.h"
#include "base/files.h"
#include "catch.h"
#include "script.h"

namespace ktrace {
namespace {

using namespace std::string_literals;

std::string package_of(Script& script, int pid) {
  const Id id = script.image(pid).package;
  return id == 0 ? "" : script.packages.at(id).name;
}

std::string named(const std::string& rules, const std::string& line, const std::string& cwd = "/src",
                  Executed executed = {}) {
  Script script(rules);
  script.fork(0, 1);
  script.play(1, ChangedDirectory{cwd});
  script.exec(1, line, std::move(executed));
  return package_of(script, 1);
}

Executed with_variable(const std::string& variable) {
  Executed executed;
  executed.variables = {variable};
  return executed;
}

std::string mistake_in(const std::string& rules) {
  try {
    parse_package_rules(rules, "f");
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace

TEST_CASE("the built-in rules name only what they are sure of") {
  CHECK(named("", "hammer build recipes/zlib.toml") == "zlib");
  CHECK(named("", "x '--file=/my dir/recipes/lib.c++.toml' -v") == "lib.c++");
  CHECK(named("", "dpkg-buildpackage -b", "/b/foo-bar-1.2-rc1") == "foo-bar");
  CHECK(named("", "dpkg-buildpackage", "/b/font-3270-3.0") == "font-3270");
  CHECK(named("", "dpkg-buildpackage", "/b/hello") == "hello");
  CHECK(named("", "hammer myrecipes/zlib.toml recipes/a/b.toml recipes/c.toml.bak").empty());
  CHECK(named("", "git add recipes/a.toml recipes/b.toml").empty());
  CHECK(named("", "sh -ec 'h /r/recipes/a.toml & h /r/recipes/b.toml'").empty());
  CHECK(named("builtin = false", "hammer recipes/zlib.toml").empty());
}

TEST_CASE("the example rules name their builders' packages") {
  const std::string rules = read_file(KTRACE_SOURCE_DIR "/packaging/rules.toml").value_or("");
  CHECK(named(rules, "rpmbuild -ba SPECS/zlib.spec") == "zlib");
  CHECK(named(rules, "rpmbuild --rebuild /s/zlib-ng-1.3-2.fc40.src.rpm") == "zlib-ng");
  CHECK(named(rules, "vim zlib.spec").empty());
  CHECK(named(rules, "/usr/bin/makepkg -s", "/build/zlib") == "zlib");
  CHECK(named(rules, "abuild -r", "/aports/main/musl") == "musl");
  CHECK(named(rules, "bash", "/build",
              with_variable("out=/nix/store/" + std::string(32, 'a') + "-gnu-sed-4.9")) == "gnu-sed");
  Executed scoped;
  scoped.cgroup = "/system.slice/build-zlib.scope/inner";
  CHECK(named(rules, "sh", "/", scoped) == "zlib");
}

TEST_CASE("a name can be put together from groups, and hides a secret") {
  CHECK(named("[[package]]\nargument = '(\\w+)@(\\d)'\nname = 'v$2\\${1}x'", "b lua@5") == "v5\\luax");
  CHECK(named("[[package]]\nargument = '.*=.*'", "b PASSWORD=hunter2").find("hunter2") == std::string::npos);
}

TEST_CASE("a rule file reads the same however it was saved") {
  const std::string plain = "# é\n[[package]]\nargument = 'é(\\w+)'\n";
  std::string little = "\xff\xfe", big = "\xfe\xff";
  for (const char16_t unit : std::u16string(u"# é\r\n[[package]]\r\nargument = 'é(\\w+)'\r\n")) {
    little += {static_cast<char>(unit), '\0'};
    big += {'\0', static_cast<char>(unit)};
  }
  for (const std::string& text :
       {plain, "\xef\xbb\xbf" + plain, little, big, "[[package]] \r\targument='é(\\w+)'"s})
    CHECK(named(text, "b ézlib") == "zlib");
}

TEST_CASE("a mistake in a rule file gives its line and cause") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"\n[[package]]\nargument = \"\\.spec\"", "f, line 3: "},
      {"\n[[package]]\nargument = '*.spec'", "line 3: argument is not a valid pattern"},
      {"\xff\xfe\x01\xdc#\x01", "f starts with the byte order mark of UTF-16, but is not valid"},
      {"\n[package]\nargument = 'a'", "line 2: package is not a list"},
      {"[[packages]]\nargument = 'a'", "line 1: unknown key packages"},
      {"[[package]]\ncwd = 'a'\n\n[[package]]\nname = 'a'", "line 4: this rule looks at nothing"},
      {"[[package]]\ncwd = 'a'\ncgroup = 'b'", "line 1: this rule looks at more than one"},
      {"[[package]]\ncwd = 'a'\nname = '$1'", "line 3: name uses a group"},
      {"[[package]]\ncwd = 7", "line 2: cwd must be some text"},
      {"[[package]]\nvariable = '$PKG'", "line 2: variable must be only a name"},
      {"[[package]]\ncwd = 'a'\nbuiltin = false", "line 3: builtin is inside a rule"},
  };
  for (const auto& [rules, words] : cases) {
    INFO(mistake_in(rules));
    CHECK(mistake_in(rules).find(words) != std::string::npos);
  }
}

TEST_CASE("a damaged rule file is read, or refused with a line") {
  const std::string rules = read_file(KTRACE_SOURCE_DIR "/packaging/rules.toml").value_or("");
  std::mt19937 random(5);
  for (int round = 0; round < 200; ++round) {
    std::string text = rules;
    for (int change = 0; change < 3; ++change) text[random() % text.size()] = static_cast<char>(random());
    const std::string mistake = mistake_in(text);
    CHECK((mistake.empty() || mistake.starts_with("f, line ")));
  }
}

TEST_CASE("a package takes in all that it starts, but for another package") {
  Script script;
  script.start("timeout 9 hammer recipes/app.toml");
  script.fork(1, 2);
  script.exec(2, "hammer recipes/app.toml");
  script.fork(2, 3);
  script.exec(3, "hammer recipes/lib.toml");
  script.fork(3, 4);
  script.play(4, ChangedDirectory{"/src"});
  script.exec(4, "dpkg-buildpackage");
  script.fork(3, 5);
  script.exec(5, "cat recipes/app.toml");
  CHECK(std::vector{package_of(script, 2), package_of(script, 4), package_of(script, 5)} ==
        std::vector{"app"s, "lib"s, "app"s});
  script.exit(2, 256);
  script.exit(1, 512);
  REQUIRE(script.packages.size() == 2);
  CHECK(script.packages.at(1).wait_status == 512);
  CHECK_FALSE(script.packages.at(2).wait_status);
}

TEST_CASE("commands that follow one another under a variable are one run, until one fails") {
  Script script("[[package]]\nvariable = 'PKG'");
  script.start("sh");
  std::vector<Id> runs;
  ProcessKey child = 1;
  for (const int status : {0, 256, 0, 0}) {
    script.fork(1, ++child);
    script.exec(child, "phase", with_variable("PKG=zlib"));
    script.exit(child, status);
    runs.push_back(script.image(static_cast<int>(child)).package);
  }
  CHECK(runs == std::vector<Id>{1, 1, 2, 2});
  CHECK(script.packages.at(1).wait_status == 256);
}

}  // namespace ktrace
