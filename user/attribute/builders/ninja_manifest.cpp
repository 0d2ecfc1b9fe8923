#include "attribute/builders/ninja_manifest.h"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>

#include "attribute/builders/ninja_lexer.h"
#include "base/path.h"
#include "base/text.h"

namespace ktrace::attribute {
namespace {

constexpr int kDeepestNesting = 32;  // Of included files, and of a rule's variables within each other.
// What each of these counts for against the limits, beside its text, so that many empty ones are bounded too.
constexpr size_t kFileCost = 1024, kStatementCost = 256, kBindingCost = 64, kLookupCost = 16;

// A rule's variables stay as written until an edge's command is evaluated.
using NinjaRule = std::map<std::string_view, std::string_view>;

// The top manifest, a subninja, and an edge that has variables each have their own.
struct NinjaScope {
  const NinjaScope* parent = nullptr;
  std::map<std::string_view, std::string> variables{};
  std::map<std::string_view, NinjaRule> rules{};

  [[nodiscard]] std::string_view variable(std::string_view name) const {
    const auto found = variables.find(name);
    if (found != variables.end()) return found->second;
    return parent == nullptr ? "" : parent->variable(name);
  }

  [[nodiscard]] const NinjaRule* rule(std::string_view name) const {
    const auto found = rules.find(name);
    if (found != rules.end()) return &found->second;
    return parent == nullptr ? nullptr : parent->rule(name);
  }
};

struct DeclaredEdge {
  const NinjaRule* rule = nullptr;
  const NinjaScope* scope = nullptr;
  std::string first_output;
  std::vector<std::string> outputs, inputs;  // Only the explicit ones, which make up $out and $in.
};

std::string canonical_ninja_path(std::string path) {
  if (path.find("./") != path.npos || path.find("//") != path.npos || path.ends_with('.'))
    path = std::filesystem::path(path).lexically_normal();
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

// ninja quotes more bytes than shell_word does.
void append_ninja_quoted(std::string& text, const std::string& path) {
  const bool only_ninja_quotes = path.find_first_of("=,:@%") != path.npos;
  const std::string word = shell_word(path);
  text += only_ninja_quotes && word == path ? "'" + word + "'" : word;
}

class ManifestParser {
 public:
  ManifestParser(const std::string& dir, const PieceReader& read, ManifestLimits limits)
      : dir_(dir), read_(read), left_(limits) {}

  NinjaManifest parse(const std::string& path) {
    NinjaScope& top = scopes_.emplace_back();
    NinjaManifest manifest;
    manifest.whole = parse_file(path, top, 0);
    manifest.build_dir = top.variable("builddir");
    // Only now, since a rule sees the last value that a file gives to a variable.
    for (DeclaredEdge& edge : edges_) {
      std::string command;
      append_edge_variable(edge, "command", command, 0);
      if (exhausted_) break;
      manifest.outputs_by_hash[hash_text(command)].push_back(std::move(edge.first_output));
    }
    manifest.inputs_by_hash = std::move(inputs_);
    manifest.whole &= !exhausted_;
    return manifest;
  }

 private:
  bool spend(size_t bytes) {
    exhausted_ |= bytes > left_.expanded_bytes;
    if (!exhausted_) left_.expanded_bytes -= bytes;
    return !exhausted_;
  }

  void append(std::string& text, std::string_view value) {
    if (spend(kLookupCost + value.size())) text += value;
  }

  std::string expand(std::string_view written, const NinjaScope& scope) {
    std::string text;
    if (spend(kBindingCost + written.size()))
      expand_ninja_text(written, text, [&](std::string_view name) { append(text, scope.variable(name)); });
    return text;
  }

  // The edge's own variables come first, then its rule's, then those of the files around it.
  void append_edge_variable(const DeclaredEdge& edge, std::string_view name, std::string& text, int depth) {
    exhausted_ |= depth > kDeepestNesting;
    if (name == "in" || name == "in_newline" || name == "out") {
      const auto& paths = name == "out" ? edge.outputs : edge.inputs;
      for (size_t index = 0; index < paths.size() && spend(kLookupCost + paths[index].size()); ++index) {
        if (index > 0) text += name == "in_newline" ? '\n' : ' ';
        append_ninja_quoted(text, paths[index]);
      }
      return;
    }
    const auto in_rule = edge.rule->find(name);
    if (in_rule == edge.rule->end() || edge.scope->variables.contains(name)) {
      append(text, edge.scope->variable(name));
    } else if (spend(kLookupCost + in_rule->second.size())) {
      expand_ninja_text(in_rule->second, text,
                        [&](std::string_view inner) { append_edge_variable(edge, inner, text, depth + 1); });
    }
  }

  // Each of the functions below is false if parsing must stop.

  bool parse_file(const std::string& path, NinjaScope& scope, int depth) {
    if (depth > kDeepestNesting || left_.text_bytes < kFileCost) return false;
    auto file = read_(absolute_path(dir_, path), 0, left_.text_bytes);
    if (!file) return false;
    // Otherwise a user could have a root recorder put the variables of a file that is closed to them in a
    // name.
    if (depth == 0) owner_ = file->owner;
    if (file->owner != owner_) return false;
    left_.text_bytes -= std::min(left_.text_bytes, std::max(file->bytes.size(), kFileCost));
    const bool cut = file->bytes.size() < file->size;
    if (cut) file->bytes.resize(file->bytes.rfind('\n') + 1);
    NinjaLexer lexer(texts_.emplace_back(std::move(file->bytes)));
    while (lexer.next_statement()) {
      if (!spend(kStatementCost) || !parse_statement(lexer, scope, depth)) return false;
    }
    return !cut;
  }

  bool parse_statement(NinjaLexer& lexer, NinjaScope& scope, int depth) {
    const std::string_view word = lexer.name();
    if (word == "build") return parse_edge(lexer, scope);
    if (word == "include" || word == "subninja") {
      const std::string path = expand(lexer.path(), scope);
      return parse_file(path, word == "include" ? scope : scopes_.emplace_back(NinjaScope{&scope}),
                        depth + 1);
    }
    if (word == "rule" || word == "pool" || word == "default") {
      NinjaRule unused;
      NinjaRule& bindings = word == "rule" ? scope.rules[lexer.name()] : unused;
      lexer.value();
      return parse_bindings(lexer, bindings);
    }
    if (word.empty() || !lexer.take('=')) return false;
    std::string value = expand(lexer.value(), scope);
    if (!exhausted_) scope.variables[word] = std::move(value);
    return !exhausted_;
  }

  bool parse_bindings(NinjaLexer& lexer, NinjaRule& bindings) {
    while (lexer.next_binding()) {
      const std::string_view name = lexer.name();
      if (!lexer.take('=') || !spend(kBindingCost)) return false;
      bindings[name] = lexer.value();
    }
    return true;
  }

  std::vector<std::string_view> parse_paths(NinjaLexer& lexer) {
    std::vector<std::string_view> paths;
    for (auto path = lexer.path(); !path.empty() && spend(kLookupCost); path = lexer.path())
      paths.push_back(path);
    return paths;
  }

  // build OUTPUTS | IMPLICIT OUTPUTS: RULE INPUTS | IMPLICIT INPUTS || ORDER-ONLY INPUTS |@ VALIDATIONS
  bool parse_edge(NinjaLexer& lexer, const NinjaScope& scope) {
    const auto outputs = parse_paths(lexer);
    const auto implicit_outputs = lexer.take('|') ? parse_paths(lexer) : std::vector<std::string_view>();
    if ((outputs.empty() && implicit_outputs.empty()) || !lexer.take(':')) return false;
    const std::string_view rule_name = lexer.name();
    const auto inputs = parse_paths(lexer);
    std::vector<std::string_view> implicit_inputs, order_only;
    while (lexer.take('|') && !lexer.take('@')) {
      auto& list = lexer.take('|') ? order_only : implicit_inputs;
      list = parse_paths(lexer);
    }
    lexer.value();
    NinjaRule bindings;
    if (!parse_bindings(lexer, bindings)) return false;
    DeclaredEdge edge{scope.rule(rule_name), &scope, {}, {}, {}};
    if (edge.rule == nullptr && rule_name != "phony") return false;
    if (!bindings.empty()) {
      NinjaScope& own = scopes_.emplace_back(NinjaScope{&scope});
      for (const auto& [name, written] : bindings) own.variables[name] = expand(written, scope);
      edge.scope = &own;
    }
    const auto evaluated = [&](std::string_view path) {
      return canonical_ninja_path(expand(path, *edge.scope));
    };
    std::ranges::transform(outputs, std::back_inserter(edge.outputs), evaluated);
    std::ranges::transform(inputs, std::back_inserter(edge.inputs), evaluated);
    edge.first_output = outputs.empty() ? evaluated(implicit_outputs[0]) : edge.outputs[0];
    NinjaManifest::Inputs all{edge.inputs, order_only.size(), edge.rule == nullptr};
    for (const auto* more : {&implicit_inputs, &order_only})
      std::ranges::transform(*more, std::back_inserter(all.names), evaluated);
    spend(edge.first_output.size() * (outputs.size() + implicit_outputs.size()));
    if (exhausted_) return false;
    for (const std::string& output : edge.outputs) inputs_[hash_text(output)] = {{edge.first_output}};
    for (const std::string_view output : implicit_outputs)
      inputs_[hash_text(evaluated(output))] = {{edge.first_output}};
    inputs_[hash_text(edge.first_output)] = std::move(all);
    if (edge.rule != nullptr) edges_.push_back(std::move(edge));
    return true;
  }

  const std::string& dir_;
  const PieceReader& read_;
  ManifestLimits left_;
  bool exhausted_ = false;
  uint32_t owner_ = 0;             // Of the top manifest.
  std::deque<std::string> texts_;  // Names and rules are views of these.
  std::deque<NinjaScope> scopes_;
  std::deque<DeclaredEdge> edges_;
  std::unordered_map<uint64_t, NinjaManifest::Inputs> inputs_;
};

}  // namespace

std::span<const std::string> NinjaManifest::outputs_of(std::string_view command) const {
  const auto found = outputs_by_hash.find(hash_text(command));
  return found == outputs_by_hash.end() ? std::span<const std::string>() : found->second;
}

const NinjaManifest::Inputs* NinjaManifest::inputs_of(std::string_view output) const {
  const auto found = inputs_by_hash.find(hash_text(output));
  return found == inputs_by_hash.end() ? nullptr : &found->second;
}

NinjaManifest read_ninja_manifest(const std::string& dir, const std::string& path, const PieceReader& read,
                                  ManifestLimits limits) {
  return ManifestParser(dir, read, limits).parse(path);
}

}  // namespace ktrace::attribute
