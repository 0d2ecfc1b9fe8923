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
  std::shared_ptr<const re2::RE2> program;  // Null for any.
  std::string name;                         // With \1 for a group, as RE2 has it.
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
    size_t rule = 0;  // Its place in the list.
    PackageRule::Subject subject = PackageRule::Subject::argument;
  };

  PackageRules() = default;
  explicit PackageRules(std::vector<PackageRule> rules) : rules_(std::move(rules)) {}

  // By the first rule that gives a name.
  [[nodiscard]] std::optional<Match> match(const Invocation& invocation) const;

  // Adds what a source must report for these rules.
  [[nodiscard]] CaptureOptions with_required_capture(CaptureOptions options) const;

 private:
  std::vector<PackageRule> rules_;
};

// A file's rules, then the built-in ones. A mistake is an Error that names `file` and the line.
PackageRules parse_package_rules(std::string text, const std::string& file);

// With an empty path, the built-in rules alone.
PackageRules load_package_rules(const std::string& path);

}  // namespace ktrace::attribute
