// The layout of a recording. Its tables are private; its views are the stable way in.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/counters.h"

namespace ktrace {

inline constexpr uint32_t kApplicationId = 0x6b747263;  // "ktrc"
inline constexpr int kFormatVersion = 1;

std::string schema_sql();

// An image's counts and times for each system call are packed in one blob, as unsigned LEB128 numbers.
void pack_number(std::string& packed, int64_t number);
std::optional<int64_t> unpack_number(std::string_view& packed);

// Each counter in order, as one more than its value, or 0 if it is absent. New counters go at the end.
void pack_counters(std::string& packed, const Counters& counters);
std::optional<Counters> unpack_counters(std::string_view packed);

}  // namespace ktrace
