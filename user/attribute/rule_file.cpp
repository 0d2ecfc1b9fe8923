// Reads package rules from TOML. This is the only file that includes toml++.
#include <fcntl.h>
#include <fmt/format.h>
#include <re2/re2.h>
#include <toml++/toml.h>

#include <cerrno>

#include "attribute/package_rules.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace ktrace::attribute {
namespace {

constexpr size_t kMaxFileBytes = 1 << 20;

constexpr std::string_view kBuiltIn = R"(
[[package]]
argument = '(?:^|[/=])recipes/+([^/]+)\.toml$'

[[package]]
program = 'dpkg-buildpackage'
cwd = '/(?:([^/]+)-[0-9][^/]*|([^/]+))$'
name = '$1$2'
)";

constexpr const char* kRuleSyntax =
    "a rule is [[package]], with one of argument, variable, cwd and cgroup, and perhaps program, pattern and "
    "name";

// The pattern matches bytes, since a path need not be UTF-8.
std::shared_ptr<const RE2> compile(const std::string& pattern) {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  return std::make_shared<const RE2>(pattern, options);
}

class RuleReader {
 public:
  explicit RuleReader(std::string file) : file_(std::move(file)) {}

  // Appends the file's rules. Returns false if the file turns the built-in rules off.
  bool read(std::string_view text, std::vector<PackageRule>& rules) const {
    bool built_in = true;
    for (const toml::table top = parse(text); const auto& [key, value] : top) {
      if (key == "builtin") {
        if (!value.is_boolean())
          throw error_at(value.source(), "builtin must be true or false", "write it with no quotes");
        built_in = value.value_or(true);
      } else if (key != "package") {
        throw error_at(key.source(), fmt::format("unknown key {}", key.str()), kRuleSyntax);
      } else if (!value.is_array_of_tables()) {
        throw error_at(key.source(), "package is not a list of rules",
                       "start each with [[package]], in double brackets");
      } else {
        for (const toml::node& each : *value.as_array()) rules.push_back(rule_of(*each.as_table()));
      }
    }
    return built_in;
  }

 private:
  [[nodiscard]] Error error_at(const toml::source_region& where, std::string_view cause,
                               std::string fix) const {
    return Error(fmt::format("{}, line {}: {}", file_, where.begin.line, cause), std::move(fix));
  }

  [[nodiscard]] toml::table parse(std::string_view text) const {
    try {
      return toml::parse(text);
    } catch (const toml::parse_error& error) {
      const bool encoding = error.description().find("utf-8") != std::string_view::npos;
      throw error_at(
          error.source(), error.description(),
          encoding ? "save the file as UTF-8"
                   : "the file must be TOML; put each pattern in plain single quotes, where a backslash "
                     "needs no doubling");
    }
  }

  [[nodiscard]] std::string text_of(const toml::node& value, std::string_view key) const {
    std::string text = value.value_exact<std::string>().value_or("");
    if (text.empty())
      throw error_at(value.source(), fmt::format("{} must be some text", key), "put it in quotes");
    return text;
  }

  [[nodiscard]] std::shared_ptr<const RE2> pattern_of(const toml::node& value, std::string_view key) const {
    auto pattern = compile(text_of(value, key));
    if (pattern->ok()) return pattern;
    throw error_at(value.source(), fmt::format("{} is not a valid pattern: {}", key, pattern->error()),
                   "it is a regular expression, not a glob: write .* for any text");
  }

  // $1 becomes RE2's \1.
  [[nodiscard]] std::string template_of(const toml::node& value, const RE2& pattern) const {
    std::string name = text_of(value, "name"), why;
    RE2::GlobalReplace(&name, R"(\\)", R"(\\\\)");
    RE2::GlobalReplace(&name, R"(\$\{([0-9])\}|\$([0-9]))", R"(\\\1\2)");
    if (pattern.CheckRewriteString(name, &why)) return name;
    throw error_at(value.source(), "name uses a group that the pattern does not have",
                   "$1 is what the first pair of parentheses matches");
  }

  [[nodiscard]] PackageRule rule_of(const toml::table& table) const {
    PackageRule rule;
    const auto& subjects = PackageRule::kSubjectNames;
    for (const auto& [key, value] : table) {
      const auto* subject = std::ranges::find(subjects, key.str());
      if (subject == subjects.end()) {
        if (key == "builtin")
          throw error_at(key.source(), "builtin is inside a rule", "move it to the top of the file");
        if (!has_word("program pattern name", key.str()))
          throw error_at(key.source(), fmt::format("unknown key {}", key.str()), kRuleSyntax);
        continue;
      }
      if (rule.pattern) throw error_at(table.source(), "this rule looks at more than one thing", kRuleSyntax);
      rule.subject = static_cast<PackageRule::Subject>(subject - subjects.begin());
      const bool variable = rule.subject == PackageRule::Subject::variable;
      rule.variable = variable ? text_of(value, key) : "";
      if (rule.variable.find_first_of("$= ") != std::string::npos)
        throw error_at(value.source(), "variable must be only a name",
                       "put what its value must match in pattern");
      rule.pattern = variable ? compile("(?s).+") : pattern_of(value, key);
    }
    if (!rule.pattern) throw error_at(table.source(), "this rule looks at nothing", kRuleSyntax);
    if (const toml::node* pattern = table.get("pattern")) {
      if (rule.variable.empty())
        throw error_at(pattern->source(), "pattern goes only with variable", kRuleSyntax);
      rule.pattern = pattern_of(*pattern, "pattern");
    }
    if (const toml::node* program = table.get("program")) rule.program = pattern_of(*program, "program");
    rule.name = rule.pattern->NumberOfCapturingGroups() > 0 ? R"(\1)" : R"(\0)";
    if (const toml::node* name = table.get("name")) rule.name = template_of(*name, *rule.pattern);
    return rule;
  }

  std::string file_;
};

}  // namespace

PackageRules parse_package_rules(std::string text, const std::string& file) {
  std::vector<PackageRule> rules;
  text = as_utf8(std::move(text), file);
  RE2::GlobalReplace(&text, RE2("\r\n?", RE2::Latin1), "\n");  // TOML refuses a line that ends in a lone CR.
  if (RuleReader(file).read(text, rules)) {
    const size_t recipe_rule = rules.size();
    RuleReader("built-in").read(kBuiltIn, rules);
    rules[recipe_rule].ending = ".toml";
  }
  return PackageRules(std::move(rules));
}

PackageRules load_package_rules(const std::string& path) {
  if (path.empty()) return parse_package_rules("", "");
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  errno = file ? EFBIG : errno;
  auto text = file ? read_all(file, kMaxFileBytes) : std::nullopt;
  if (!text) throw system_error("cannot read " + path, errno, "give --config a TOML file of at most 1 MiB");
  return parse_package_rules(std::move(*text), path);
}

}  // namespace ktrace::attribute
