#include "render/html/packing.h"

#include <fmt/format.h>
#include <zlib.h>

#include <utility>

#include "base/text.h"
#include "render/render.h"

namespace ktrace::render {
namespace {

std::string base64(std::span<const Bytef> bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    uint32_t group = 0;
    for (size_t byte = at; byte < at + 3; ++byte)
      group = group << 8U | (byte < bytes.size() ? bytes[byte] : 0U);
    for (size_t digit = 0; digit < 4; ++digit)
      text += at + digit <= bytes.size() ? kDigits[group >> (18 - 6 * digit) & 63U] : '=';
  }
  return text;
}

}  // namespace

void Columns::add_json(std::string_view key, std::string_view json) {
  std::string& items = arrays_[key].items;
  items.append(items.empty() ? "" : ",").append(json);
}

void Columns::add(std::string_view key, const Value& value) {
  if (const auto* whole = std::get_if<int64_t>(&value)) return add_json(key, std::to_string(*whole));
  const auto* text = std::get_if<std::string>(&value);
  add_json(key, json_text(text != nullptr ? Value(printable(*text)) : value));
}

void Columns::add_step(std::string_view key, int64_t number) {
  Array& array = arrays_[key];
  array.steps = true;
  add(key, number - std::exchange(array.last, number));
}

std::string Columns::json() const {
  std::string text;
  for (const auto& [key, array] : arrays_)
    text +=
        fmt::format(R"({}"{}{}":[{}])", text.empty() ? "" : ",", array.steps ? "+" : "", key, array.items);
  return "{" + text + "}";
}

std::string json_object(const std::vector<std::pair<std::string_view, std::string>>& members) {
  std::string text;
  for (const auto& [key, json] : members)
    text += fmt::format(R"({}"{}":{})", text.empty() ? "" : ",", key, json);
  return "{" + text + "}";
}

std::string packed(std::string_view text) {
  constexpr int kLevel = 5;  // Higher ones take twice as long on digits, for little.
  uLongf size = compressBound(text.size());
  std::vector<Bytef> bytes(size);
  if (compress2(bytes.data(), &size, reinterpret_cast<const Bytef*>(text.data()), text.size(), kLevel) !=
      Z_OK)
    throw std::bad_alloc();
  return base64(std::span(bytes).first(size));
}

}  // namespace ktrace::render
