// What differs between x86-64 and arm64, outside the probes.
#pragma once

#include <linux/audit.h>

#include <cstdint>

namespace ktrace::inline model {

// This machine's number in an ELF header; the 32-bit programs that it runs, as libseccomp names them; and
// whether page_fault_user exists.
#if defined(__x86_64__)
inline constexpr uint16_t kElfMachine = EM_X86_64;
inline constexpr uint32_t kCompatArchitecture = AUDIT_ARCH_I386;
inline constexpr bool kHasFaultTracepoint = true;
#elif defined(__aarch64__)
inline constexpr uint16_t kElfMachine = EM_AARCH64;
inline constexpr uint32_t kCompatArchitecture = AUDIT_ARCH_ARM;
inline constexpr bool kHasFaultTracepoint = false;
#else
#error "ktrace is for x86-64 and arm64"
#endif

}  // namespace ktrace::inline model
