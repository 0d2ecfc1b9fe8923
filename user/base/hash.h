// A fast hash of bytes. Recordings store it, which is safe since XXH3's results are fixed from xxHash 0.8 on.
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdint>
#include <string_view>

static_assert(XXH_VERSION_NUMBER >= 800);

namespace ktrace::inline base {

inline uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }
inline uint64_t hash_number(uint64_t number) { return XXH3_64bits(&number, sizeof number); }

}  // namespace ktrace::inline base
