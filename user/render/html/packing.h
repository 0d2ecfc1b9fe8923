// JSON that is written a column at a time, and packed so that it can stand in a page whatever it holds.
#pragma once

#include <map>

#include "model/table.h"

namespace ktrace::render {

// An object of arrays.
class Columns {
 public:
  // Text is made printable.
  void add(std::string_view key, const Value& value);
  void add_json(std::string_view key, std::string_view json);
  // Writes the step from the key's last number, since steps pack well. The key gets a "+" before it.
  void add_step(std::string_view key, int64_t number);

  [[nodiscard]] std::string json() const;

 private:
  struct Array {
    std::string items;
    int64_t last = 0;
    bool steps = false;
  };

  std::map<std::string_view, Array> arrays_;
};

// From keys and the JSON of their values.
std::string json_object(const std::vector<std::pair<std::string_view, std::string>>& members);

// zlib's format, in base64.
std::string packed(std::string_view text);

}  // namespace ktrace::render
