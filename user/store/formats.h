// The versions of the recording's format. Each is an SQLite file, whose user_version is the format's number.
#pragma once

#include <span>

#include "store/reader.h"
#include "store/sqlite.h"

namespace ktrace::store {

inline constexpr uint32_t kApplicationId = 0x6b747263;  // "ktrc"
inline constexpr int kFormatVersion = 2;                // The one that is written.

std::unique_ptr<Reader> read_format_1(Database database);
std::unique_ptr<Reader> read_format_2(Database database);

// Throws for a time so large that sums and differences could overflow.
Nanos checked_time(const Database& database, int64_t nanoseconds);
// The same for a time since 1970.
Nanos checked_date(const Database& database, int64_t nanoseconds);

// The place of `name` among the names of an enum's values. Throws if it has none.
size_t checked_name(const Database& database, std::span<const std::string_view> names, std::string_view name);

}  // namespace ktrace::store
