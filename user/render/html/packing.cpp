#include "render/html/packing.h"

#include <zlib.h>

#include <algorithm>
#include <cereal/external/base64.hpp>
#include <functional>
#include <utility>
#include <vector>

#include "base/text.h"

namespace ktrace::render {

Json page_json(const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? Json(printable(*text)) : json_of(value);
}

void ColumnGroup::add_json(std::string_view key, Json value) { append(key, columns_[key], std::move(value)); }

void ColumnGroup::add_step(std::string_view key, int64_t number) {
  Pending& column = columns_[key];
  column.steps = true;
  append(key, column, number - std::exchange(column.last, number));
}

void ColumnGroup::append(std::string_view key, Pending& column, Json value) {
  constexpr size_t kValuesPerLine = 8192;
  column.values.push_back(std::move(value));
  if (column.values.size() == kValuesPerLine) write_line(key, column);
}

void ColumnGroup::flush() {
  for (auto& [key, column] : columns_) write_line(key, column);
}

void ColumnGroup::write_line(std::string_view key, Pending& column) {
  Json line = Json::array({name_, (column.steps ? "+" : "") + std::string(key)});
  Json values = std::exchange(column.values, Json::array());
  const auto& all = values.get_ref<const Json::array_t&>();
  if (all.size() > 1 && std::ranges::adjacent_find(all, std::not_equal_to()) == all.end()) {
    line.push_back(Json::array({all[0]}));
    line.push_back(all.size());
  } else {
    line.push_back(std::move(values));
  }
  text_.append(json_line(line)).push_back('\n');
}

std::string packed(std::string_view text) {
  constexpr int kLevel = 5;  // Higher ones take twice as long on digits, for little.
  uLongf size = compressBound(text.size());
  std::vector<Bytef> bytes(size);
  if (compress2(bytes.data(), &size, reinterpret_cast<const Bytef*>(text.data()), text.size(), kLevel) !=
      Z_OK)
    throw std::bad_alloc();
  return cereal::base64::encode(bytes.data(), size);
}

}  // namespace ktrace::render
