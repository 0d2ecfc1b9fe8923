// The hash behind format 2's checksums. XXH3's results are fixed from xxHash 0.8 on.
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdint>
#include <string_view>

static_assert(XXH_VERSION_NUMBER >= 800);

namespace ktrace::store::format2 {

inline uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace ktrace::store::format2
