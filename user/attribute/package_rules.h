// The rules that say which package a program is building. docs/farm.md has their file's format.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/source.h"

namespace re2 {
class RE2;
}

namespace ktrace::attribute {

struct PackageRule {
  enum class Subject : uint8_t { argument, variable, cwd, cgroup };
  static constexpr auto kSubjectNames =
      std::to_array<std::string_view>({"argument", "variable", "cwd", "cgroup"});

  Subject subject = Subject::argument;
  std::string variable;
  std::shared_ptr<const re2::RE2> pattern;
  std::shared_ptr<const re2::RE2> program;  // Null to match any program.
  std::string name;                         // The template of the name, with \1 for a group, as in RE2.
  // If set, all that the pattern matches ends so. That spares most arguments the search.
  std::string_view ending{};
};

// What a rule may look at.
struct Invocation {
  std::string_view program;
  std::span<const std::string> arguments;
  std::string_view cwd;
  const Executed& executed;
};

class PackageRules {
 public:
  struct Match {
    std::string name;
    size_t rule = 0;  // The index of the rule that matched.
    PackageRule::Subject subject = PackageRule::Subject::argument;
  };

  PackageRules() = default;
  explicit PackageRules(std::vector<PackageRule> rules) : rules_(std::move(rules)) {}

  // Returns the match of the first rule that yields a name.
  [[nodiscard]] std::optional<Match> match(const Invocation& invocation) const;

  // Adds the variables and cgroups that a source must report for these rules.
  [[nodiscard]] CaptureOptions with_required_capture(CaptureOptions options) const;

 private:
  std::vector<PackageRule> rules_;
};

// Parses a file's rules, and appends the built-in ones. A mistake throws an Error that names `file` and the
// line.
PackageRules parse_package_rules(std::string text, const std::string& file);

// Reads a rule file. With an empty path, returns only the built-in rules.
PackageRules load_package_rules(const std::string& path);

}  // namespace ktrace::attribute
