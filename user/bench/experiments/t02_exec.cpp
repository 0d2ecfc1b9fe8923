// posix_spawn and wait, of an empty program that is built on the spot.
#include <elf.h>

#include <cstring>

#include "base/files.h"
#include "bench/catalog.h"
#include "bench/fixtures/children.h"
#include "bench/fixtures/files.h"

namespace ktrace::bench {
namespace {

struct Build {
  const char *compiler, *package;
  bool glibc, dynamic;
};

bool has_interpreter(const std::string& path) {
  const Fd file = open_regular(path);
  Elf64_Ehdr header{};
  verify(pread(file.get(), &header, sizeof header, 0) == sizeof header &&
             std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0,
         "the compiler made no ELF program");
  for (size_t at = 0; at < header.e_phnum; ++at) {
    Elf64_Phdr segment{};
    if (pread(file.get(), &segment, sizeof segment,
              static_cast<off_t>(header.e_phoff + at * sizeof segment)) > 0 &&
        segment.p_type == PT_INTERP)
      return true;
  }
  return false;
}

std::string build_empty(BenchContext& context, const Build& build) {
  const std::string compiler = find_tool(build.compiler, build.package);
  context.reserve({.space = 2 * kMiB});
  const std::string folder = context.folder();
  create_file(
      folder + "/empty.c",
      fmt::format(
          "#include <features.h>\n#if defined __GLIBC__ != {:d}\n#error this is another C library\n#endif\n"
          "int main(void) {{ return 0; }}\n",
          build.glibc));
  run_tool({compiler, "-O2", build.dynamic ? "-s" : "-static", "-o", "empty", "empty.c"}, folder);
  verify(has_interpreter(folder + "/empty") == build.dynamic, "the program is not linked as it should be");
  return folder + "/empty";
}

Case exec_of(const char* name, double reference, const Build& build) {
  const LazyFixture<std::string> program([=](BenchContext& context) { return build_empty(context, build); });
  return timed(name, Scale::us, reference, [=](Round& round) {
    const std::string& path = program(round);
    round.repeat([&] { return spawn_and_wait(path); });
  });
}

}  // namespace

Experiment exec_tax() {
  const Group group{{exec_of("static musl", 77.4, {"musl-gcc", "musl-tools", false, false}),
                     exec_of("static glibc", 232.7, {"cc", "gcc", true, false}),
                     exec_of("dynamic glibc", 324.3, {"cc", "gcc", true, true})}};
  return {"T2", "What does it cost to run an empty program?", {group}};
}

}  // namespace ktrace::bench
