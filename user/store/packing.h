// An image's counters, and its counts and times for each system call, as blobs of unsigned LEB128 numbers.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/counters.h"

namespace ktrace::store {

void pack_number(std::string& packed, int64_t number);
std::optional<int64_t> unpack_number(std::string_view& packed);

// Each counter in order, as one more than its value, or 0 if it is absent. A new counter goes at the end,
// where an older reader passes over it.
void pack_counters(std::string& packed, const Counters& counters);
std::optional<Counters> unpack_counters(std::string_view packed);

}  // namespace ktrace::store
