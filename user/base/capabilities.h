// What ktrace may do beyond its user's rights.
#pragma once

#include <linux/capability.h>

#include <cstdint>

namespace ktrace::inline base {

// A bit for each CAP_ number.
using Capabilities = uint64_t;

constexpr Capabilities capability(unsigned number) { return Capabilities{1} << number; }

inline constexpr Capabilities kEveryCapability = ~Capabilities{};
// All that BPF or the connector can want.
inline constexpr Capabilities kTracingCapabilities =
    capability(CAP_BPF) | capability(CAP_PERFMON) | capability(CAP_SYS_ADMIN) | capability(CAP_NET_ADMIN);

Capabilities effective_capabilities();

// For good: no later exec brings them back, unless it is root's. Gives an errno, or 0.
int drop_capabilities(Capabilities unwanted);

// The executable gave them, with setcap, so its user is not to be trusted with them.
bool has_file_capabilities();

}  // namespace ktrace::inline base
