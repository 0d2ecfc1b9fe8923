// The layout of a recording. Its tables are private; its views are the stable way in.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ktrace {

inline constexpr uint32_t kApplicationId = 0x6b747263;  // "ktrc"
inline constexpr int kFormatVersion = 1;

std::string schema_sql();

// The counters' columns, as "a, b, c".
std::string counter_columns();

// An image's counts and times for each system call are packed in one blob, as unsigned LEB128 numbers.
void pack_number(std::string& packed, int64_t number);
std::optional<int64_t> unpack_number(std::string_view& packed);

}  // namespace ktrace
