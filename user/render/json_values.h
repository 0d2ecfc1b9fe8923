// Values as JSON, for the JSON format and for the page.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "model/table.h"

namespace ktrace::render {

using Json = nlohmann::ordered_json;

inline Json json_of(const Value& value) {
  return std::visit(
      []<typename T>(const T& held) {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return Json();
        } else {
          return Json(held);
        }
      },
      value);
}

// One line of pure ASCII, so that no control character reaches a terminal. A byte that is not UTF-8 becomes
// U+FFFD.
inline std::string json_line(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

}  // namespace ktrace::render
