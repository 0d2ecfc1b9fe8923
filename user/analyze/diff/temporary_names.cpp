#include "analyze/diff/temporary_names.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <array>
#include <deque>

namespace ktrace::analyze {
namespace {

// The first group stays, and the rest of the match is random.
constexpr auto kTemporaryNames = std::to_array<const char*>({
    R"((cmTC_)[0-9a-f]{5})",
    R"((TryCompile-)\w{6})",
    R"((-)[0-9a-f]{16}\b)",
    R"((/proc/)\d+)",
    R"((\bgo-(?:build|link-)|\bcgo-gcc-input-)\d+)",
    R"((/sandbox/[a-z]+-sandbox/)\d+)",
    R"((\bconf(?:test|defs|stat)?[.-]?)\d{3,})",
    R"((/(?:conf|rustc|rmeta|st))[a-zA-Z0-9]{6}(?:/|$))",
    R"((\btmp)\w{8}(?:/|$))",
    R"((\bte?mp\.)[a-zA-Z0-9]{6,})",
    R"((\bte?mp[._-]?)\d{3,})",
    R"(([._-])(?:[a-zA-Z0-9]{6,}|\d+)[._-](?:tmp|temp)\b)",
    R"((/tmp/[^/]*?)[a-zA-Z0-9]{6}\b)",
});

}  // namespace

void mask_temporary_names(std::string& path) {
  // Most paths have none, and one search shows that.
  static const RE2 any(fmt::format("{}", fmt::join(kTemporaryNames, "|")), RE2::Latin1);
  if (path.empty() || !RE2::PartialMatch(path, any)) return;
  static const auto patterns = [] {
    std::deque<RE2> all;
    for (const char* pattern : kTemporaryNames) all.emplace_back(pattern, RE2::Latin1);
    return all;
  }();
  for (const RE2& pattern : patterns) RE2::GlobalReplace(&path, pattern, R"(\1*)");
}

void mask_step_numbers(std::string& path) {
  static const RE2 numbered(R"((\bgo-build\d+/b)\d+)", RE2::Latin1);
  if (path.find("go-build") != std::string::npos) RE2::GlobalReplace(&path, numbered, R"(\1*)");
}

}  // namespace ktrace::analyze
