// Cuts the text of a ninja manifest into names, paths and values, and expands their `$` escapes.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace ktrace::attribute {

// Paths and values are given as they are written, escapes and all. Each call also takes the spaces that
// follow.
class NinjaLexer {
 public:
  explicit NinjaLexer(std::string_view text) : rest_(text) {}

  // Skips comments and empty lines. False at the end of the text.
  bool next_statement();
  // Takes the indent of the next line that is no comment, if that line belongs to the statement before it.
  bool next_binding();

  // These two are empty if something else comes next.
  std::string_view name();
  std::string_view path();
  // Takes the rest of the line, and the line's end.
  std::string_view value();
  // False if something else comes next.
  bool take(char sign);

 private:
  std::string_view take_text(bool is_path);
  void skip_spaces();
  void skip_comments();

  std::string_view rest_;
};

// Appends `written` to `text`, and calls `append_variable` in the place of each variable.
void expand_ninja_text(std::string_view written, std::string& text,
                       const std::function<void(std::string_view name)>& append_variable);

}  // namespace ktrace::attribute
