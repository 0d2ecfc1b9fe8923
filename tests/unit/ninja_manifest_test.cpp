#include "attribute/builders/ninja_manifest.h"

#include <fmt/format.h>

#include <map>

#include "base/text.h"
#include "catch.h"
#include "random_text.h"

namespace ktrace {

using namespace attribute;

namespace {

// Reads /b/build.ninja among `files`. Another user owns those in /closed.
NinjaManifest manifest_of(const std::map<std::string, std::string>& files,
                          ManifestLimits limits = {1 << 20, 1 << 20}) {
  const auto read = [&](const std::string& path, size_t from, size_t limit) -> std::optional<FilePiece> {
    const auto file = files.find(path);
    if (file == files.end()) return std::nullopt;
    return FilePiece{file->second.substr(from, limit), 1, file->second.size(), 0,
                     path.starts_with("/closed/") ? 0U : 1000U};
  };
  return read_ninja_manifest("/b", "build.ninja", read, limits);
}

std::string made_by(const NinjaManifest& manifest, std::string_view command) {
  return join(manifest.outputs_of(command), ",");
}

}  // namespace

TEST_CASE("a manifest's commands are evaluated as ninja evaluates them") {
  const NinjaManifest manifest = manifest_of({{"/b/build.ninja", R"(# A comment $
flags = early
pool one
  depth = 1
rule cc
  # Another
  command = cc $flags ${a.b} $in -o $out $
      -MF $depfile $$HOME
  depfile = $out.d
build ./x/../a.o | a.dwo: cc a$ b.c c=d.c | h.h || gen |@ check
build $name.o: cc
  flags = own $flags
  name = b
build | only: cc in
build all: phony a.o
default all
a.b = dotted
flags = late
)"}});
  CHECK(manifest.whole);
  CHECK(made_by(manifest, "cc late dotted 'a b.c' 'c=d.c' -o a.o -MF a.o.d $HOME") == "a.o");
  CHECK(made_by(manifest, "cc own early dotted  -o b.o -MF b.o.d $HOME") == "b.o");
  CHECK(made_by(manifest, "cc late dotted in -o  -MF .d $HOME") == "only");
  CHECK(manifest.outputs_by_hash.size() == 3);
}

TEST_CASE("an include shares its variables with the file above it, and a subninja does not") {
  const NinjaManifest manifest =
      manifest_of({{"/b/build.ninja", "top = out\r\ninclude $top/rules\r\nsubninja sub\r\nbuild a: r\r\n"},
                   {"/b/out/rules", "builddir = $top/log\nv = outer\nrule r\n  command = $v $out\n"},
                   {"/b/sub", "builddir = elsewhere\nv = inner\nbuild b: r\n"}});
  CHECK(manifest.build_dir == "out/log");
  CHECK(made_by(manifest, "outer a") == "a");
  CHECK(made_by(manifest, "inner b") == "b");
}

TEST_CASE("a manifest is not taken for whole if any of it was left out") {
  const std::string start = "rule r\n  command = do $out\nbuild a: r\n";
  std::string doubling = "v = x\n";
  for (int round = 0; round < 60; ++round) doubling += "v = $v$v\n";
  for (const std::string rest :
       {"include gone\n", "include build.ninja\n", "include /closed/keys\n", "build b: unknown\n", "?\n",
        "rule c\n  command = $command$command\nbuild b: c\n", doubling.c_str()}) {
    INFO(rest);
    CHECK_FALSE(manifest_of({{"/b/build.ninja", start + rest}, {"/closed/keys", "key = value\n"}}).whole);
  }
  std::string many = start;
  for (int edge = 0; edge < 200; ++edge) many += fmt::format("build o{}: r\n", edge);
  const NinjaManifest cut = manifest_of({{"/b/build.ninja", many}}, {1024, 1 << 20});
  CHECK_FALSE(cut.whole);
  CHECK(made_by(cut, "do a") == "a");
  CHECK(made_by(cut, "do o199").empty());
}

TEST_CASE("what follows an edge in a manifest never takes its name away") {
  RandomText random(11);
  const std::vector<std::string> pieces = {"build ", "rule ", "include ", "$",   "${", "\n", "\r",
                                           "  ",     ":",     "|",        " = ", "#",  "r",  "$\n"};
  for (int round = 0; round < 3000; ++round) {
    std::string text = "rule kept\n  command = do $out\nbuild a: kept\n\n";
    for (size_t left = random.below(12); left > 0; --left)
      text += random.below(5) == 0 ? random.word() : pieces[random.below(pieces.size())];
    REQUIRE(made_by(manifest_of({{"/b/build.ninja", text}}), "do a") == "a");
  }
}

}  // namespace ktrace
