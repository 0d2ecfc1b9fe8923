// Formats and parses numbers with their units. This is the one place where units are chosen.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ktrace::inline base {

std::string human_count(int64_t count);     // 1,234,567
std::string human_number(double number);    // 0.0123, 4.81, 67, 1,234
std::string human_seconds(double seconds);  // 12.3 ms, 4.81 s, 3m 05s
std::string human_bytes(int64_t bytes);     // 41.2 MiB
std::string human_share(double part, double whole);

struct UnitSuffix {
  std::string_view spellings;  // Separated by spaces.
  double factor;
};

// Parses a decimal number with an optional unit, from 0 to `most`. CLI11's validators cannot replace this:
// AsSizeValue refuses 1.5G, and AsNumberWithUnit rounds a fractional type's result to six digits.
std::optional<double> parse_quantity(std::string_view text, std::span<const UnitSuffix> units, double most);

// Parses bytes, or a number with K, M, G or T, each 1,024 times the one before. "B" or "iB" may follow.
std::optional<int64_t> parse_bytes(std::string_view text);

// "1 recipe", "1,200 recipes".
std::string counted(int64_t count, std::string_view one, std::string_view many = {});

}  // namespace ktrace::inline base
