#include "base/capabilities.h"

#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace ktrace::inline base {
namespace {

struct CapabilitySets {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> halves{};

  int call(long number) { return syscall(number, &header, halves.data()) == 0 ? 0 : errno; }
};

}  // namespace

Capabilities effective_capabilities() {
  CapabilitySets sets;
  sets.call(SYS_capget);
  return sets.halves[0].effective | Capabilities{sets.halves[1].effective} << 32U;
}

// The kernel also removes a capability from the ambient set when it leaves the permitted or inheritable set.
int drop_capabilities(Capabilities unwanted) {
  CapabilitySets sets;
  if (const int error = sets.call(SYS_capget)) return error;
  for (__user_cap_data_struct& half : sets.halves) {
    for (__u32* set : {&half.effective, &half.permitted, &half.inheritable})
      *set &= ~static_cast<__u32>(unwanted);
    unwanted >>= 32U;
  }
  return sets.call(SYS_capset);
}

bool has_file_capabilities() { return getauxval(AT_SECURE) != 0 && getuid() != 0; }

}  // namespace ktrace::inline base
