#include "base/text.h"

#include <algorithm>

#include "base/mounts.h"
#include "base/path.h"
#include "base/units.h"
#include "catch.h"
#include "random_text.h"

namespace ktrace {

using Words = std::vector<std::string>;

TEST_CASE("control characters and broken UTF-8 become visible, and other text is left alone") {
  CHECK(printable("a\033[2Jb\n") == "a\\x1b[2Jb\\x0a");
  CHECK(printable("\xff\xc2\x9b") == "\\xff\\xc2\\x9b");
  CHECK(printable("naïve 日本.o") == "naïve 日本.o");
  CHECK(display_width("日本.o") == 6);
  CHECK(display_width("\u0915\u093e") == 2);
}

TEST_CASE("printable text has no control byte, and elided text fits") {
  RandomText random(1);
  for (int round = 0; round < 2000; ++round) {
    const std::string shown = printable(random.word(40) + "日本語" + random.word());
    REQUIRE(std::ranges::none_of(shown, [](unsigned char c) { return c < 0x20 || c == 0x7f; }));
    const size_t width = 4 + random.below(30);
    const std::string cut = elide(shown, width);
    REQUIRE(display_width(cut) <= width);
    REQUIRE(printable(cut) == cut);
  }
}

TEST_CASE("overlong, surrogate and cut UTF-8 sequences are escaped byte by byte") {
  CHECK(printable("\xc0\xaf") == "\\xc0\\xaf");
  CHECK(printable("\xed\xa0\x80") == "\\xed\\xa0\\x80");
  CHECK(printable("\xf4\x90\x80\x80") == "\\xf4\\x90\\x80\\x80");
  CHECK(printable("\xe6\x97x\xe6") == "\\xe6\\x97x\\xe6");
}

TEST_CASE("text is wrapped at spaces, by terminal columns") {
  CHECK(wrapped("one two three", 7) == Words{"one two", "three"});
  CHECK(wrapped("日本 語 e\u0301 unbreakable", 6) == Words{"日本", "語 e\u0301", "unbreakable"});
}

TEST_CASE("a long name loses its middle") {
  CHECK(elide("src/very/long/path/one.o", 15) == "src/...th/one.o");
}

TEST_CASE("any command survives being stored as a shell line") {
  RandomText random(2);
  for (int round = 0; round < 2000; ++round) {
    Words words(random.below(6));
    for (std::string& word : words) word = random.word();
    REQUIRE(split_shell_line(shell_line(words)) == words);
  }
}

TEST_CASE("paths are resolved as text") {
  CHECK(absolute_path("/a/b", "../c//./d") == "/a/c/d");
  CHECK(absolute_path("/a", "/x/../../y/") == "/y");
  CHECK(absolute_path("/a", "..") == "/");
  CHECK(path_below("/a/b", "/a/b/c") == "c");
  CHECK(path_below("/a/b", "/a/bc") == "/a/bc");
}

TEST_CASE("units round before they are chosen") {
  CHECK(human_count(1234567) == "1,234,567");
  CHECK(human_count(-123) == "-123");
  CHECK(human_seconds(0.9996) == "1.00 s");
  CHECK(human_seconds(0.01234) == "12.3 ms");
  CHECK(human_seconds(119.7) == "2m 00s");
  CHECK(human_bytes(1024 * 1024 - 1) == "1.00 MiB");
}

TEST_CASE("the kernel's escapes in a mount's paths are undone") {
  const auto mounts = parse_mounts(R"(35 25 0:30 /a\134x2db /my\040disk rw shared:9 - cgroup none rw,cpu)");
  REQUIRE(mounts.size() == 1);
  CHECK(std::vector{mounts[0].root, mounts[0].point, mounts[0].type, mounts[0].options} ==
        std::vector<std::string>{R"(/a\x2db)", "/my disk", "cgroup", "rw,cpu"});
}

}  // namespace ktrace
