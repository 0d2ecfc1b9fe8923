// The layout of a recording. Its tables are private; its views are the stable way in.
#pragma once

#include <cstdint>
#include <string>

namespace ktrace::store {

inline constexpr uint32_t kApplicationId = 0x6b747263;  // "ktrc"
inline constexpr int kFormatVersion = 2;

std::string schema_sql();

}  // namespace ktrace::store
