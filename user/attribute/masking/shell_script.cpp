#include "attribute/masking/shell_script.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "attribute/masking/word_shapes.h"
#include "base/text.h"

namespace ktrace::attribute {
namespace {

constexpr std::string_view kKeywordsBeforeACommand = "if then else elif fi while until do done esac ! { }";
constexpr std::string_view kWordEnds = " \t\n;&|<>()";
constexpr int kMaxSubstitutionDepth = 8;

// A word's own text, with the $variables and $(commands) that stand in it.
struct ScriptWord {
  size_t from = 0, to = 0;
  // The text without its quotes. There is a literal before each expansion, and one after the last.
  std::vector<std::string> literals{1};
  std::vector<std::string> expansions{};
};

class ScriptRewriter {
 public:
  ScriptRewriter(std::string_view script, const CommandRewriter& rewrite, int depth)
      : script_(script), rewrite_(rewrite), depth_(depth) {}

  std::string run() {
    if (depth_ > kMaxSubstitutionDepth) return std::string(kMask);
    while (at_ < script_.size()) {
      if (script_[at_] == '#') {
        skip_as_text(std::min(script_.find('\n', at_), script_.size()));
      } else if (kWordEnds.find(script_[at_]) == std::string_view::npos && !rest().starts_with("\\\n")) {
        take_word();
      } else {
        take_operator();
      }
    }
    end_command();
    std::ranges::sort(edits_, {}, &Edit::from);
    std::string text;
    size_t copied = 0;
    for (const Edit& edit : edits_) {
      text.append(script_.substr(copied, edit.from - copied)).append(edit.text);
      copied = edit.to;
    }
    return text.append(script_.substr(copied));
  }

 private:
  struct Edit {
    size_t from, to;
    std::string text;
  };

  [[nodiscard]] std::string_view rest() const { return script_.substr(at_); }

  void take_operator() {
    const char first = script_[at_];
    size_t length = 1;
    if (first == '<' || first == '>') {
      length = std::min(rest().find_first_not_of("<>&|"), rest().size());
      const bool inline_text = rest().starts_with("<<");
      here_document_ |= inline_text && !rest().starts_with("<<<");
      next_program_ = inline_text ? "" : "cat";  // A redirection's word is a file, as cat's are.
    } else if (first == '\\' || rest().starts_with(";;")) {
      length = 2;
      if (first == ';') end_command(true);
    } else if (first == '(') {
      end_command(!words_.empty());  // After a word, "(" begins an array.
    } else if (first != ' ' && first != '\t') {
      // A case's patterns, and an array's words, go on to their ")".
      if (first == ')' || !in_list_ || loop_) end_command();
    }
    at_ += length;
    if (first == '\n' && here_document_) skip_as_text(script_.size());
  }

  // Treats the text up to `end` as one unknown word: a comment, or a here-document and all that follows it.
  void skip_as_text(size_t end) {
    const size_t from = at_ + (rest().starts_with('#') ? 1 : 0);
    if (from < end) rewrite_words({{from, end, {std::string(script_.substr(from, end - from))}}}, "");
    at_ = end;
  }

  void take_word() {
    ScriptWord word = read_word();
    const std::string_view text = script_.substr(word.from, word.to - word.from);
    if (next_program_) {
      rewrite_words({std::move(word)}, *next_program_);
      next_program_.reset();
    } else if (words_.empty() && !in_list_ && has_word("for case", text)) {
      loop_ = text == "for";
      in_list_ = true;
    } else if (in_list_ && text == "esac") {
      end_command();
    } else if (in_list_ ? text != "in" : !words_.empty() || !has_word(kKeywordsBeforeACommand, text)) {
      words_.push_back(std::move(word));
    }
  }

  ScriptWord read_word() {
    ScriptWord word{.from = at_};
    for (bool quoted = false;
         at_ < script_.size() && (quoted || kWordEnds.find(script_[at_]) == script_.npos);) {
      const char next = script_[at_];
      if (next == '"') {
        quoted = !quoted;
        ++at_;
      } else if (next == '\'' && !quoted) {
        const size_t end = std::min(script_.find('\'', at_ + 1), script_.size());
        word.literals.back() += script_.substr(at_ + 1, end - at_ - 1);
        at_ = std::min(end + 1, script_.size());
      } else if (next == '\\' && at_ + 1 < script_.size()) {
        if (script_[at_ + 1] != '\n') word.literals.back() += script_[at_ + 1];
        at_ += 2;
      } else if (std::string expansion = read_expansion(); !expansion.empty()) {
        word.expansions.push_back(std::move(expansion));
        word.literals.emplace_back();
      } else {
        word.literals.back() += script_[at_++];
      }
    }
    word.to = at_;
    return word;
  }

  // Returns the expansion that starts here, already rewritten, or an empty string if there is none.
  std::string read_expansion() {
    const std::string_view text = rest();
    if (text.starts_with('`')) return read_substitution("`", std::min(text.find('`', 1), text.size()), "`");
    if (!text.starts_with('$')) return "";
    if (text.starts_with("$(")) {
      size_t end = 2;
      for (int open = 1; end < text.size(); ++end) {
        open += text[end] == '(' ? 1 : text[end] == ')' ? -1 : 0;
        if (open == 0) break;
      }
      return read_substitution("$(", end, ")");
    }
    // What follows the name in ${NAME:-default} is left to be read as a literal.
    size_t end = text.starts_with("${") ? 2 : 1;
    const size_t name = end;
    while (end < text.size() && (is_letter_or_digit(text[end]) || text[end] == '_')) ++end;
    if (end == name || !is_plain_name(text.substr(name, end - name))) return "";
    if (name == 2 && text.substr(end).starts_with('}')) ++end;
    at_ += end;
    return std::string(text.substr(0, end));
  }

  std::string read_substitution(const std::string& opening, size_t end, const char* closing) {
    const std::string_view inner = rest().substr(opening.size(), end - opening.size());
    at_ = std::min(at_ + end + 1, script_.size());
    return opening + ScriptRewriter(inner, rewrite_, depth_ + 1).run() + closing;
  }

  void end_command(bool list_follows = false) {
    if (!words_.empty()) {
      // `env` reads leading assignments, and then a program, just as the shell does.
      rewrite_words(std::exchange(words_, {}), in_list_ ? "" : "env");
    }
    in_list_ = list_follows;
    loop_ = false;
  }

  // Each literal is a word to `rewrite_`. An expansion goes as a word that is only "$", so that what follows
  // it is not taken for the program.
  void rewrite_words(const std::vector<ScriptWord>& words, std::string_view program) {
    std::vector<std::string> command = {std::string(program)};
    for (const ScriptWord& word : words) {
      for (const std::string& literal : word.literals) {
        if (&literal != &word.literals.front()) command.emplace_back("$");
        command.push_back(literal);
      }
    }
    rewrite_(command);
    size_t next = 1;
    for (const ScriptWord& word : words) {
      std::string text;
      bool changed = false;
      for (size_t index = 0; index < word.literals.size(); ++index) {
        if (index > 0) {
          text += word.expansions[index - 1];
          changed |= word.expansions[index - 1].find(kMask) != std::string::npos;
          ++next;
        }
        changed |= command[next] != word.literals[index];
        text += command[next++];
      }
      const bool spaced = word.expansions.empty() && text.find_first_of(kWordEnds) != std::string::npos;
      if (changed) edits_.push_back({word.from, word.to, spaced ? shell_word(text) : text});
    }
  }

  std::string_view script_;
  const CommandRewriter& rewrite_;
  int depth_;
  size_t at_ = 0;
  std::vector<ScriptWord> words_;  // The words of the current command.
  // After a redirection: the program whose rules apply to the next word.
  std::optional<std::string_view> next_program_;
  bool in_list_ = false;  // The words are data: of a for, a case or an array.
  bool loop_ = false, here_document_ = false;
  std::vector<Edit> edits_;
};

}  // namespace

std::string rewrite_script(std::string_view script, const CommandRewriter& rewrite) {
  return ScriptRewriter(script, rewrite, 0).run();
}

}  // namespace ktrace::attribute
