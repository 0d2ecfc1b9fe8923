// The one place where numbers get their human form.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ktrace::inline base {

std::string human_count(int64_t count);     // 1,234,567
std::string human_number(double number);    // 0.0123, 4.81, 67, 1,234
std::string human_seconds(double seconds);  // 12.3 ms, 4.81 s, 3m 05s
std::string human_bytes(int64_t bytes);     // 41.2 MiB
std::string human_share(double part, double whole);

// Bytes, or a number with K, M, G or T, each 1,024 times the one before. "B" or "iB" may follow.
std::optional<int64_t> parse_bytes(std::string_view text);

// "1 recipe", "1,200 recipes".
std::string counted(int64_t count, std::string_view one, std::string_view many = {});

}  // namespace ktrace::inline base
