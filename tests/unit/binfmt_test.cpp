#include "capture/binfmt.h"

#include <elf.h>

#include "base/text.h"
#include "catch.h"

namespace ktrace {

using namespace capture;

namespace {

// `line` is the arguments as the kernel leaves them after an exec of `path`.
std::string seen_natively(const std::string& path, const std::string& line, BinfmtFlags flags) {
  Executed executed;
  executed.path = path;
  executed.argv = split_shell_line(line);
  executed.file_name = executed.argv.at(0);
  executed.script = true;
  remove_emulator(executed, flags);
  return executed.file_name + (executed.script ? " interprets: " : " runs: ") + join(executed.argv, " ");
}

template <typename Word>
BinfmtFlags flags_of_entries(const std::vector<Word>& words) {
  return binfmt_flags_in({reinterpret_cast<const char*>(words.data()), words.size() * sizeof(Word)});
}

}  // namespace

TEST_CASE("a program under an emulator reads as it does natively") {
  CHECK(seen_natively("/bin/make", "qemu-arm /bin/make -j2", {}) == "make runs: /bin/make -j2");
  CHECK(seen_natively("/bin/make", "any /bin/make -j2", {.opens_binary = true}) ==
        "make runs: /bin/make -j2");
  CHECK(seen_natively("/bin/make", "any /bin/make make -j2", {.preserves_argv0 = true}) ==
        "make runs: make -j2");
}

TEST_CASE("a script is a script, under an emulator too") {
  CHECK(seen_natively("./make", "sh ./make all", {}) == "sh interprets: sh ./make all");
  CHECK(seen_natively("./make", "qemu-arm /bin/sh ./make", {}) == "sh interprets: /bin/sh ./make");
  CHECK(seen_natively("./make", "any /bin/sh /bin/sh -e ./make", {.preserves_argv0 = true}) ==
        "sh interprets: /bin/sh -e ./make");
  CHECK(seen_natively("./a.jar", "sh /bin/handler ./a.jar a.jar", {.preserves_argv0 = true}) ==
        "sh interprets: sh /bin/handler ./a.jar a.jar");
  CHECK(seen_natively("./make", "cut ./make", {.preserves_argv0 = true}) == "cut interprets: cut ./make");
}

TEST_CASE("the flags of binfmt_misc are read from the auxiliary vector") {
  CHECK(flags_of_entries<uint64_t>({AT_BASE, 0, AT_FLAGS, 1}).preserves_argv0);
  CHECK(flags_of_entries<uint64_t>({AT_FLAGS, 0, AT_EXECFD, 3}).opens_binary);
  CHECK_FALSE(flags_of_entries<uint64_t>({AT_FLAGS, 0, AT_EXECFD, 3}).preserves_argv0);
  CHECK_FALSE(flags_of_entries<uint32_t>({AT_FLAGS, 0, AT_ENTRY, 0x8049000}).preserves_argv0);
}

}  // namespace ktrace
