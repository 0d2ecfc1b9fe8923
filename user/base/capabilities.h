// Reads and drops this process's Linux capabilities.
#pragma once

#include <linux/capability.h>

#include <cstdint>

namespace ktrace::inline base {

// A set, with one bit for each CAP_ number.
using Capabilities = uint64_t;

constexpr Capabilities capability(unsigned number) { return Capabilities{1} << number; }

inline constexpr Capabilities kEveryCapability = ~Capabilities{};
// Every capability that the BPF source or the connector source can need.
inline constexpr Capabilities kTracingCapabilities =
    capability(CAP_BPF) | capability(CAP_PERFMON) | capability(CAP_SYS_ADMIN) | capability(CAP_NET_ADMIN);

Capabilities effective_capabilities();

// Drops capabilities permanently: only an exec as root brings them back. Returns an errno, or 0.
int drop_capabilities(Capabilities unwanted);

// True if this process got its capabilities from setcap on the executable. The user who runs it must then not
// be able to use them for anything but tracing their own processes.
bool has_file_capabilities();

}  // namespace ktrace::inline base
