#include "base/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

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

std::optional<int64_t> parse_bytes(std::string_view text) {
  double number = 0;
  const auto [rest, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  std::string_view unit(rest, text.data() + text.size());
  if (const size_t power = std::string_view("KMGTkmgt").find(unit.substr(0, 1));
      !unit.empty() && power != std::string_view::npos) {
    number = std::ldexp(number, 10 * static_cast<int>(power % 4 + 1));
    unit.remove_prefix(unit.substr(1) == "iB" ? 2 : 1);
  }
  const bool valid = error == std::errc() && (unit.empty() || unit == "B") && number >= 0 && number < 0x1p62;
  return valid ? std::optional(std::llround(number)) : std::nullopt;
}

std::string counted(int64_t count, std::string_view one, std::string_view many) {
  if (count == 1) return fmt::format("1 {}", one);
  return many.empty() ? fmt::format("{} {}s", human_count(count), one)
                      : fmt::format("{} {}", human_count(count), many);
}

}  // namespace ktrace::inline base
