#include "attribute/compilers/drivers.h"

#include <algorithm>
#include <array>

#include "attribute/compilers/options.h"
#include "base/text.h"

namespace ktrace::attribute {
namespace {

struct CompilerFamily {
  std::string_view drivers;  // Separated by spaces.
  Grammar grammar;
};

const auto& compiler_families() {
  using namespace compiler_options;
  using enum Grammar::Style;
  static const auto families = std::to_array<CompilerFamily>({
      // On some systems these names are links to clang, so clang's options are included, last.
      {"gcc g++ xgcc xg++ egcc eg++ gfortran egfortran g77 f77 f95 gccgo gdc gm2 tcc",
       {gnu, {kGcc, kDarwin, kClang}}},
      // cc and cpp may be either compiler, and clang takes nearly all of gcc's options.
      {"cc c++ c89 c99 c11 c17 cpp clang clang++ flang flang-new amdclang amdclang++ armclang armclang++ "
       "zigcc "
       "emcc em++",
       {gnu, {kClang, kGcc, kDarwin}}},
      {"icx icpx icc icpc ifx ifort dpcpp", {gnu, {kIntel, kClang, kGcc}}},
      {"nvcc", {nvcc, {kNvcc}}},
      {"clang-cl icx-cl", {cl, {kCl}}},
  });
  return families;
}

// Distributions put these after a driver's name, in any order with its version.
constexpr auto kDriverSuffixes =
    std::to_array<std::string_view>({"-posix", "-win32", "-devel", "-mp", ".real", ".br_real", ".bin"});

// Removes one suffix or version from the end of a name: gcc-12, gcc14, clang-mp-17. Returns false if there is
// none.
bool drop_driver_suffix(std::string_view& name) {
  const auto* suffix =
      std::ranges::find_if(kDriverSuffixes, [&](std::string_view each) { return name.ends_with(each); });
  if (suffix != kDriverSuffixes.end()) {
    name.remove_suffix(suffix->size());
    return true;
  }
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789.") + 1);
  // cc1 is gcc's compiler proper, not the first version of cc.
  if (stem.size() == name.size() || name == "cc1" || name.ends_with("-cc1")) return false;
  name = stem.ends_with('-') ? stem.substr(0, stem.size() - 1) : stem;
  return true;
}

// Looks the name up, removing one word of a cross-compiler prefix at a time.
Driver find_prefixed_driver(std::string_view name) {
  for (;;) {
    for (const CompilerFamily& family : compiler_families()) {
      if (has_word(family.drivers, name)) return {&family.grammar, name == "cpp"};
    }
    const size_t dash = name.find('-');
    if (dash == name.npos) return {};
    name.remove_prefix(dash + 1);
  }
}

}  // namespace

Driver find_driver(std::string_view program, std::span<const std::string> arguments) {
  Driver driver = find_prefixed_driver(program);
  while (driver.grammar == nullptr && drop_driver_suffix(program)) driver = find_prefixed_driver(program);
  if (driver.grammar == nullptr) return driver;
  constexpr std::string_view kMode = "--driver-mode=";
  for (const std::string_view word : arguments) {
    if (!word.starts_with(kMode)) continue;
    const std::string_view mode = word.substr(kMode.size());
    driver = find_prefixed_driver(mode == "cl" ? "clang-cl" : mode == "cpp" ? "cpp" : "clang");
  }
  return driver;
}

const Grammar& grammar_of(std::string_view program, std::span<const std::string> arguments) {
  using namespace compiler_options;
  static const Grammar of_children(Grammar::Style::gnu, {kDriverChildren, kClang, kGcc, kDarwin});
  const Grammar* own = find_driver(program, arguments).grammar;
  return own != nullptr ? *own : of_children;
}

}  // namespace ktrace::attribute
