#include "base/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/text.h"

namespace ktrace::inline base {
namespace {

std::string three_digits(double value, std::string_view unit) {
  return fmt::format("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, unit);
}

}  // namespace

std::string human_count(int64_t count) {
  std::string digits = std::to_string(count);
  const size_t sign = count < 0 ? 1 : 0;
  for (size_t end = digits.size(); end > 3 + sign; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string human_number(double number) {
  const double size = std::abs(number);
  if (!(size < 1e15)) return fmt::format("{:.2e}", number);
  if (size >= 99.95 || number == std::round(number)) return human_count(std::llround(number));
  return fmt::format("{:.{}f}", number,
                     std::min(2 - static_cast<int>(std::floor(std::log10(size * 1.0005))), 6));
}

std::string human_seconds(double seconds) {
  if (seconds < 0) return "-" + human_seconds(-seconds);
  if (seconds == 0) return "0 s";
  if (seconds < 999.5e-9) return three_digits(seconds * 1e9, "ns");
  if (seconds < 999.5e-6) return three_digits(seconds * 1e6, "us");
  if (seconds < 999.5e-3) return three_digits(seconds * 1e3, "ms");
  if (seconds < 99.95) return three_digits(seconds, "s");
  const int64_t whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}m {:02}s", whole / 60, whole % 60);
  return fmt::format("{}h {:02}m", whole / 3600, whole % 3600 / 60);
}

std::string human_bytes(int64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB"};
  double value = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < kUnits.size(); ++unit) value /= 1024;
  return three_digits(value, kUnits.at(unit));
}

std::string human_share(double part, double whole) {
  if (whole <= 0) return "-";
  const double percent = 100 * part / whole;
  return fmt::format("{:.{}f}%", percent, std::abs(percent) < 9.95 ? 1 : 0);
}

std::optional<double> parse_quantity(std::string_view text, std::span<const UnitSuffix> units, double most) {
  double number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  const std::string_view suffix(rest, text.end());
  const auto unit = std::ranges::find_if(units, [&](const UnitSuffix& each) {
    return suffix.empty() ? each.factor == 1 : has_word(each.spellings, suffix);
  });
  if (error != std::errc() || unit == units.end()) return std::nullopt;
  number *= unit->factor;
  return number >= 0 && number <= most ? std::optional(number) : std::nullopt;
}

std::optional<int64_t> parse_bytes(std::string_view text) {
  constexpr auto kUnits = std::to_array<UnitSuffix>({{"B", 1},
                                                     {"K KB KiB k kB kiB", 0x1p10},
                                                     {"M MB MiB m mB miB", 0x1p20},
                                                     {"G GB GiB g gB giB", 0x1p30},
                                                     {"T TB TiB t tB tiB", 0x1p40}});
  const auto bytes = parse_quantity(text, kUnits, 0x1p62);
  return bytes ? std::optional<int64_t>(std::llround(*bytes)) : std::nullopt;
}

std::string counted(int64_t count, std::string_view one, std::string_view many) {
  if (count == 1) return fmt::format("1 {}", one);
  return many.empty() ? fmt::format("{} {}s", human_count(count), one)
                      : fmt::format("{} {}", human_count(count), many);
}

}  // namespace ktrace::inline base
