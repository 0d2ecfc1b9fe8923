#include "attribute/builders/ninja_lexer.h"

#include <algorithm>

namespace ktrace::attribute {
namespace {

// A name may have dots, except after a `$` with no braces.
size_t ninja_name_length(std::string_view text, bool with_dots) {
  const auto in_name = [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '-' || (with_dots && c == '.');
  };
  return static_cast<size_t>(std::ranges::find_if_not(text, in_name) - text.begin());
}

// 0 unless `text` starts with the end of a line.
size_t line_end_length(std::string_view text) {
  return text.starts_with('\n') ? 1 : text.starts_with("\r\n") ? 2 : 0;
}

std::string_view without_indent(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(' '), text.size()));
}

// The length of the escape that `text` starts with, not counting a variable's name.
size_t escape_length(std::string_view text) {
  const size_t line_end = line_end_length(text.substr(1));
  if (line_end == 0) return std::min<size_t>(2, text.size());
  return text.size() - without_indent(text.substr(1 + line_end)).size();
}

}  // namespace

void NinjaLexer::skip_spaces() {
  rest_ = without_indent(rest_);
  while (rest_.starts_with("$\n") || rest_.starts_with("$\r\n")) rest_.remove_prefix(escape_length(rest_));
}

void NinjaLexer::skip_comments() {
  while (without_indent(rest_).starts_with('#'))
    rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size() - 1) + 1);
}

bool NinjaLexer::next_statement() {
  for (;;) {
    skip_comments();
    const std::string_view line = without_indent(rest_);
    if (line_end_length(line) == 0) return !line.empty();
    rest_ = line.substr(line_end_length(line));
  }
}

bool NinjaLexer::next_binding() {
  skip_comments();
  const std::string_view line = without_indent(rest_);
  if (line.size() == rest_.size() || line.empty() || line_end_length(line) > 0) return false;
  skip_spaces();
  return true;
}

std::string_view NinjaLexer::name() {
  const std::string_view name = rest_.substr(0, ninja_name_length(rest_, true));
  rest_.remove_prefix(name.size());
  skip_spaces();
  return name;
}

std::string_view NinjaLexer::take_text(bool is_path) {
  const auto ends_text = [&](char c) {
    return c == '\n' || c == '\r' || (is_path && (c == ' ' || c == ':' || c == '|'));
  };
  size_t end = 0;
  while (end < rest_.size() && !ends_text(rest_[end]))
    end += rest_[end] == '$' ? escape_length(rest_.substr(end)) : 1;
  const std::string_view taken = rest_.substr(0, end);
  rest_.remove_prefix(end);
  return taken;
}

std::string_view NinjaLexer::path() {
  const std::string_view path = take_text(true);
  skip_spaces();
  return path;
}

std::string_view NinjaLexer::value() {
  const std::string_view value = take_text(false);
  rest_.remove_prefix(line_end_length(rest_));
  return value;
}

bool NinjaLexer::take(char sign) {
  if (!rest_.starts_with(sign)) return false;
  rest_.remove_prefix(1);
  skip_spaces();
  return true;
}

void expand_ninja_text(std::string_view written, std::string& text,
                       const std::function<void(std::string_view name)>& append_variable) {
  for (size_t dollar = written.find('$'); dollar != written.npos; dollar = written.find('$')) {
    text += written.substr(0, dollar);
    written.remove_prefix(dollar);
    const bool braced = written.starts_with("${");
    const std::string_view after = written.substr(braced ? 2 : 1);
    if (const size_t length = ninja_name_length(after, braced); length > 0) {
      append_variable(after.substr(0, length));
      written = after.substr(std::min(length + (braced ? 1 : 0), after.size()));
      continue;
    }
    if (!after.empty() && line_end_length(after) == 0) text += after[0] == '^' ? '\n' : after[0];
    written.remove_prefix(escape_length(written));
  }
  text += written;
}

}  // namespace ktrace::attribute
