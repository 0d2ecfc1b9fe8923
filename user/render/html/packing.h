// The form in which the page holds its data; page/data.js undoes it.
//
// The data is groups of columns. It is written as lines of JSON, each of which has the next few thousand
// values of one column: [group, key, values]. So little but the text is ever in memory. A line whose values
// are all the same is [group, key, [value], count], which the browser reads much sooner.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "render/json_values.h"

namespace ktrace::render {

// A cell for the page. Text is made printable.
Json page_json(const Value& value);

class ColumnGroup {
 public:
  // The lines are appended to `text`.
  ColumnGroup(std::string& text, std::string_view name) : text_(text), name_(name) {}

  void add(std::string_view key, const Value& value) { add_json(key, page_json(value)); }
  void add_json(std::string_view key, Json value);
  // Writes the step from the column's last number, since steps compress well. The key gets a "+" before it.
  void add_step(std::string_view key, int64_t number);

  // Writes the values that are still held.
  void flush();
  [[nodiscard]] std::string_view name() const { return name_; }

 private:
  struct Pending {
    Json values = Json::array();
    int64_t last = 0;
    bool steps = false;
  };

  void append(std::string_view key, Pending& column, Json value);
  void write_line(std::string_view key, Pending& column);

  std::string& text_;
  std::string_view name_;
  std::map<std::string_view, Pending> columns_;
};

// zlib's format, in base64, which can stand in a page whatever the text holds.
std::string packed(std::string_view text);

}  // namespace ktrace::render
