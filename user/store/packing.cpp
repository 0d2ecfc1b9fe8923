#include "store/packing.h"

namespace ktrace::store {

void pack_number(std::string& packed, int64_t number) {
  auto rest = static_cast<uint64_t>(number);
  for (; rest >= 0x80; rest >>= 7U) packed += static_cast<char>(rest | 0x80U);
  packed += static_cast<char>(rest);
}

std::optional<int64_t> unpack_number(std::string_view& packed) {
  uint64_t number = 0;
  for (unsigned shift = 0; shift < 64 && !packed.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(packed.front());
    packed.remove_prefix(1);
    number |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return static_cast<int64_t>(number);
  }
  return std::nullopt;
}

void pack_counters(std::string& packed, const Counters& counters) {
  for (size_t index = 0; index < kCounterNames.size(); ++index) {
    const auto value = counters[static_cast<Counter>(index)];
    pack_number(packed, value ? static_cast<int64_t>(static_cast<uint64_t>(*value) + 1) : 0);
  }
}

std::optional<Counters> unpack_counters(std::string_view packed) {
  Counters counters;
  for (size_t index = 0; !packed.empty() && index < kCounterNames.size(); ++index) {
    const auto number = unpack_number(packed);
    if (!number) return std::nullopt;
    if (*number != 0)
      counters.add(static_cast<Counter>(index), static_cast<int64_t>(static_cast<uint64_t>(*number) - 1));
  }
  return counters;
}

}  // namespace ktrace::store
