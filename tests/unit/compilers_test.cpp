#include "attribute/compilers.h"

#include <set>

#include "attribute/search_paths.h"
#include "base/text.h"
#include "catch.h"
#include "random_text.h"

namespace ktrace {

using namespace attribute;

namespace {

std::optional<std::string> read_response_file(const std::string& path) {
  if (path == "args") return "-c 'my file.c'\n-o x.o";
  if (path == "crate") return "--crate-name\nk\r\nmy dir/it's.rs\n-o\nk\n";
  if (path == "loop") return "@loop";
  return std::nullopt;
}

// As "compiler|kind|name|output".
std::string described(std::string_view line) {
  const auto words = split_shell_line(line);
  const auto compile = describe_compile(words[0], false, std::span(words).subspan(1), read_response_file);
  return compile ? compile->compiler + "|" + compile->kind + "|" + compile->name + "|" + compile->output
                 : "none";
}

}  // namespace

TEST_CASE("a compile is named after its source, and a link after its output") {
  CHECK(described("gcc -O2 -I inc -MF a.d -MT a.c -include x.h -c src/a.c -o a.o") ==
        "gcc|compile|src/a.c|a.o");
  CHECK(described("g++ -c dir/b.cpp") == "g++|compile|dir/b.cpp|b.o");
  CHECK(described("cc -S -xc input -oout") == "cc|compile|input|out");
  CHECK(described("cc a.c b.c") == "cc|compile|a.c b.c|a.out");
  CHECK(described("clang a.o -l m -o prog") == "clang|link|prog|prog");
  CHECK(described("gcc -E -P script.lds") == "gcc|preprocess|script.lds|");
  CHECK(described("gcc --output=q.o -c m.c") == "gcc|compile|m.c|q.o");
  CHECK(described("cpp m.c out.i") == "cpp|preprocess|m.c|out.i");
  CHECK(described("gcc -MMD -c a.c") == "gcc|compile|a.c|a.o");
}

TEST_CASE("questions to the compiler and configure's feature tests are probes") {
  CHECK(described("gcc --version") == "gcc|probe|--version|");
  CHECK(described("gcc -O2 -print-file-name=libc.a") == "gcc|probe|-print-file-name=libc.a|");
  CHECK(described("gcc -o conftest conftest.c") == "gcc|probe|conftest.c|conftest");
  CHECK(described("gcc -Wall -c -x c /dev/null -o tmp") == "gcc|probe|/dev/null|tmp");
}

TEST_CASE("drivers are known through prefixes, versions and wrappers") {
  CHECK(described("aarch64-linux-gnu-g++-12 -c a.cc") == "aarch64-linux-gnu-g++-12|compile|a.cc|a.o");
  CHECK(described("ccache /usr/bin/clang-14 -c a.c") == "clang-14|compile|a.c|a.o");
  CHECK(described("zig cc -target x86_64-linux-musl -c a.c") == "zig cc|compile|a.c|a.o");
  for (const char* line :
       {"gcc-ar-12 rc a.a", "clang-format a.c", "ccache -s", "ccache", "zig build", "cc1 a.c"}) {
    CHECK(described(line) == "none");
  }
}

TEST_CASE("rustc and libtool have rows too") {
  CHECK(described("rustc --crate-name a --cfg x.rs src/lib.rs -C opt-level=3") ==
        "rustc|compile|src/lib.rs|");
  CHECK(described("sccache /bin/rustc m.rs -o m") == "rustc|compile|m.rs|m");
  CHECK(described("rustc -vV") == "rustc|probe|-vV|");
  CHECK(described("ccache base_dir=/src gcc -c a.c") == "gcc|compile|a.c|a.o");
  CHECK(described("slibtool --tag CC --mode compile ccache cc -c a.c -o a.lo") == "cc|compile|a.c|a.lo");
  CHECK(described("libtool --mode=link g++ -o x.la -rpath /lib a.lo") == "g++|link|x.la|x.la");
  CHECK(described("libtool --mode=execute gcc a.c") == "none");
  CHECK(described("libtool --mode") == "none");
}

TEST_CASE("response files are read if they are still there") {
  CHECK(described("gcc @args") == "gcc|compile|my file.c|x.o");
  CHECK(described("gcc -c @gone") == "gcc||@gone|");
  CHECK(described("gcc -c a.c @loop") == "gcc|compile|a.c|");
}

TEST_CASE("long spellings mean what the short ones do") {
  for (const std::string driver : {"gcc", "clang"}) {
    CHECK(described(driver + " --include pre.h --imacros m.h --compile a.c") == driver + "|compile|a.c|a.o");
    CHECK(described(driver + " --assemble -c a.c") == driver + "|compile|a.c|a.s");
    CHECK(described(driver + " --preprocess a.c --output a.i") == driver + "|preprocess|a.c|a.i");
    CHECK(described(driver + " --user-dependencies a.c") == driver + "|preprocess|a.c|");
    CHECK(described(driver + " --language c input --language=none b.o") == driver + "|compile|input|a.out");
    CHECK(described(driver + " -M --print-missing-file-dependencies a.c") == driver + "|preprocess|a.c|");
  }
}

TEST_CASE("a probe is named after its question, wherever that stands") {
  CHECK(described("gcc -### -c a.c -o a.o") == "gcc|probe|-###|");
  CHECK(described("clang --version -m64") == "clang|probe|--version|");
  CHECK(described("gcc --help=warnings -Q") == "gcc|probe|--help=warnings|");
  CHECK(described("gcc -v") == "gcc|probe|-v|");
}

TEST_CASE("the default output depends on where the driver stops") {
  CHECK(described("g++ inc/all.hpp") == "g++|compile|inc/all.hpp|inc/all.hpp.gch");
  CHECK(described("gcc -x c -c table.h") == "gcc|compile|table.h|table.o");
  CHECK(described("clang -c -emit-llvm a.c") == "clang|compile|a.c|a.bc");
  CHECK(described("clang -emit-llvm -S a.c") == "clang|compile|a.c|a.ll");
  CHECK(described("clang++ --precompile m.cppm") == "clang++|compile|m.cppm|m.pcm");
  CHECK(described("clang -object-file-name=x -c -- -a.c") == "clang|compile|-a.c|-a.o");
  CHECK(described("clang -sectcreate S s text.c a.o") == "clang|link|a.out|a.out");
}

TEST_CASE("to Intel's compilers, -x may name a processor") {
  CHECK(described("icx -xHost a.o b.o -o prog") == "icx|link|prog|prog");
  CHECK(described("icpx -xCORE-AVX2 -fp-model precise a.cpp b.o") == "icpx|compile|a.cpp|a.out");
  CHECK(described("icx -xc input -o prog") == "icx|compile|input|prog");
  CHECK(described("icx -x c input -o prog") == "icx|compile|input|prog");
  CHECK(described("dpcpp -c a.cpp") == "dpcpp|compile|a.cpp|a.o");
}

TEST_CASE("nvcc has options of its own") {
  CHECK(described("nvcc -gencode arch=compute_80,code=sm_80 -ccbin g++ -dc k.cu") == "nvcc|compile|k.cu|k.o");
  CHECK(described("nvcc -c k.cu -odir d") == "nvcc|compile|k.cu|d/k.o");
  CHECK(described("nvcc -c k.cu -o=x.o -odir d") == "nvcc|compile|k.cu|x.o");
  CHECK(described("nvcc --pre-include p.h --compile k.cu --output-file x.o") == "nvcc|compile|k.cu|x.o");
  CHECK(described("nvcc -Xcompiler -E -ptx k.cu") == "nvcc|compile|k.cu|k.ptx");
  CHECK(described("nvcc --generate-dependencies k.cu") == "nvcc|preprocess|k.cu|");
  CHECK(described("nvcc -dlink k.o") == "nvcc|link|a_dlink.o|a_dlink.o");
  CHECK(described("nvcc kernel -x cu b.o") == "nvcc|compile|kernel|a.out");
  CHECK(described("nvcc --options-file args") == "nvcc|compile|my file.c|x.o");
  CHECK(described("nvcc -optf=gone") == "nvcc||@gone|");
  CHECK(described("nvcc --dryrun k.cu") == "nvcc|probe|--dryrun|");
}

TEST_CASE("clang in cl mode takes options with a slash") {
  CHECK(described("clang-cl /nologo /O2 /FIpre.h /Yupre.h /c /src/a.c") == "clang-cl|compile|/src/a.c|a.obj");
  CHECK(described("clang --driver-mode=cl /c a.c /Fod/") == "clang|compile|a.c|d/a.obj");
  CHECK(described("clang-cl-14 -c -Fox -- /opt/a.c") == "clang-cl-14|compile|/opt/a.c|x.obj");
  CHECK(described("clang-cl /c /Tp input /Fo: y.obj") == "clang-cl|compile|input|y.obj");
  CHECK(described("clang-cl /MD /LD a.c /Foa.obj") == "clang-cl|compile|a.c|a.dll");
  CHECK(described("clang-cl a.obj /Fex") == "clang-cl|link|x.exe|x.exe");
  CHECK(described("clang-cl a.obj /link /out:q.exe b.c") == "clang-cl|link|q.exe|q.exe");
  CHECK(described("clang-cl /P /EP a.c") == "clang-cl|preprocess|a.c|a.i");
  CHECK(described("clang-cl /E a.c") == "clang-cl|preprocess|a.c|");
  CHECK(described("clang-cl /?") == "clang-cl|probe|/?|");
}

TEST_CASE("drivers are known as distributions name them") {
  for (const char* name :
       {"xgcc", "xg++", "gcc14", "clang15", "clang++-mp-17", "clang-devel", "f95", "c99-gcc",
        "x86_64-w64-mingw32-g++-12-posix", "x86_64-w64-mingw32-gcc-win32", "gcc-4.8",
        "arm-linux-gcc-13.2.0.br_real", "aarch64-linux-android21-clang", "flang-new-19"}) {
    CHECK(described(name + std::string(" -c a.c")) == name + std::string("|compile|a.c|a.o"));
  }
  for (const char* name :
       {"cc1", "cc1plus", "f951", "c++filt", "gcc-nm14", "clang-tidy-22", "cppcheck", "cl", "14"})
    CHECK_FALSE(is_driver(name));
}

TEST_CASE("rustc's @file has an argument a line") {
  CHECK(described("rustc @crate") == "rustc|compile|my dir/it's.rs|k");
  CHECK(described("rustc @gone") == "rustc||@gone|");
  CHECK(described("rustc --print native-static-libs a.rs -oa") == "rustc|compile|a.rs|a");
  CHECK(described("rustc - --print=cfg -Wwarnings") == "rustc|probe|--print=cfg|");
}

TEST_CASE("search directories are known in each family's spellings") {
  const auto origin = [](std::string_view line) {
    const auto words = split_shell_line(line);
    SearchPaths paths;
    paths.add_options(words[0], std::span(words).subspan(1), "-I -isystem -L", "");
    return std::string(paths.exactly("d").origin);
  };
  for (const char* line :
       {"gcc --include-directory d", "gcc --include-directory=d", "cc1 -I d", "gcc -Wp,-Id",
        "nvcc --include-path c,d", "nvcc -I=d", "clang-cl /Id", "ccache gcc -iquote d"})
    CHECK(origin(line) == "-I");
  for (const char* line :
       {"gcc --include-directory-after d", "clang -isystem-after d", "clang -cxx-isystem d",
        "nvcc -isystem=d", "clang-cl /external:I d", "clang-cl -imsvcd"})
    CHECK(origin(line) == "-isystem");
  for (const char* line : {"gcc --library-directory d", "gcc -Wl,--library-path,d", "ld --library-path=d",
                           "gcc -Xlinker -Ld", "clang -Xlinker -L -Xlinker d"})
    CHECK(origin(line) == "-L");
  for (const char* line : {"gcc /Id", "gcc -MT -Id"}) CHECK(origin(line).empty());
}

TEST_CASE("search paths have the same fingerprint if their directories and origins are the same") {
  const auto fingerprint = [](std::string_view options) {
    SearchPaths paths;
    paths.add_options("gcc", split_shell_line(options), "-I -isystem -L", "");
    return SearchPaths(paths).fingerprint();
  };
  CHECK(fingerprint("-Ia -Ib") == fingerprint("-c x.c -I b/ -Ia -Ib"));
  CHECK(fingerprint("-Ia -isystem a") == fingerprint("-isystem a"));
  std::set<uint64_t> distinct;
  for (const char* options : {"", "-Ia", "-Ib", "-Iab", "-Ia -Ib", "-La -Ib", "-Ia -Lb", "-La", "-isystem a"})
    CHECK(distinct.insert(fingerprint(options)).second);
}

TEST_CASE("a copy of search paths finds each of many directories, and grows apart from the original") {
  SearchPaths original;
  for (int dir = 0; dir < 1000; ++dir) original.add_list("/d/" + std::to_string(dir), kFromInclude);
  SearchPaths copy = original;
  copy.add_list("/more", kFromLibrary);
  for (int dir = 0; dir < 1000; ++dir)
    REQUIRE(copy.above("/d/" + std::to_string(dir) + "/a.h").dir == "/d/" + std::to_string(dir));
  CHECK(copy.exactly("/d/1000").origin.empty());
  CHECK(copy.exactly("/more").origin == kFromLibrary);
  CHECK(original.exactly("/more").origin.empty());
}

TEST_CASE("any arguments to a driver give a row") {
  RandomText random(4);
  const std::vector<std::string> options = {"-o", "-c", "-x",  "-E",    "-I",    "-",        "a.c",   "@args",
                                            "-S", "--", "/Fo", "-optf", "/link", "-segaddr", "-dlink"};
  const std::vector<std::string> drivers = {"cc", "cpp", "icx", "nvcc", "clang-cl", "rustc"};
  for (int round = 0; round < 3000; ++round) {
    std::vector<std::string> words(random.below(6));
    for (std::string& word : words)
      word = random.below(3) == 0 ? random.word() : options[random.below(options.size())];
    const std::string kind =
        describe_compile(drivers[random.below(drivers.size())], false, words, read_response_file)
            .value()
            .kind;
    REQUIRE((kind == "compile" || kind == "link" || kind == "preprocess" || kind == "probe" || kind.empty()));
  }
}

}  // namespace ktrace
