#include "capture/ptrace/filter.h"

#include <seccomp.h>

#include <cerrno>

#include "base/handle.h"
#include "model/architecture.h"
#include "model/syscalls.h"

namespace ktrace::capture {

int install_lookup_filter() {
  constexpr int kCallNumbers = 512;
  const Handle<void, seccomp_release> filter(seccomp_init(SCMP_ACT_ALLOW));
  if (!filter) return ENOMEM;
  seccomp_attr_set(filter.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
  seccomp_attr_set(filter.get(), SCMP_FLTATR_API_SYSRAWRC, 1);
  seccomp_attr_set(filter.get(), SCMP_FLTATR_CTL_SSB,
                   1);  // Or some kernels slow the build with a mitigation.
  seccomp_arch_add(filter.get(), kCompatArchitecture);
  for (const Abi abi : {Abi::native, Abi::compat}) {
    for (int number = 0; number < kCallNumbers; ++number) {
      const Syscall& call = syscall_numbered(abi, number);
      if (!is_lookup(call.family)) continue;
      const int error = seccomp_rule_add(filter.get(), SCMP_ACT_TRACE(0),
                                         seccomp_syscall_resolve_name(call.name.c_str()), 0);
      if (error != 0) return -error;
    }
  }
  return -seccomp_load(filter.get());
}

}  // namespace ktrace::capture
