#include "bench/context.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "base/mounts.h"
#include "bench/experiment.h"
#include "bench/resource_limits.h"
#include "bench/scratch.h"

namespace ktrace::bench {

void pin_to(int cpu) {
  cpu_set_t only{};
  CPU_SET(static_cast<size_t>(cpu), &only);
  or_throw(sched_setaffinity(0, sizeof only, &only), "pin to a CPU");
}

// With slave propagation, the new namespace does not keep alive what the host unmounts.
int enter_mount_namespace() {
  return unshare(CLONE_NEWNS) == 0 && mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0 ? 0
                                                                                                    : errno;
}

void BenchContext::reserve(const Resources& needed) const { require_resources(needed, settings.dir); }

std::string BenchContext::folder(Medium medium) {
  if (medium == Medium::disk) {
    std::string path = fmt::format("{}/{}", scratch_.path(), ++folders_);
    or_throw(mkdir(path.c_str(), 0700), "make a folder under --dir");
    return path;
  }
  try {
    return mount("tmpfs", "tmpfs", "mode=700");
  } catch (const Error&) {
    const std::string shared = "/dev/shm";
    if (const auto path = Mounts().find(shared).second == "tmpfs" ? folder_in(shared) : std::nullopt)
      return *path;
    throw Error("no tmpfs can be mounted, and /dev/shm will not do", "run as root");
  }
}

std::string BenchContext::mount(const std::string& device, const std::string& type,
                                const std::string& options) {
  if (const int number = enter_mount_namespace())
    throw system_error("cannot make a mount namespace", number, "run as root, outside any container");
  std::string point = folder();
  if (::mount(device.c_str(), point.c_str(), type.c_str(), MS_NOSUID | MS_NODEV, options.c_str()) == 0)
    return point;
  if (errno == ENODEV) throw Error("this kernel has no " + type, "load its module");
  throw system_error("cannot mount " + type, errno);
}

std::optional<std::string> BenchContext::folder_in(const std::string& parent) {
  std::string path = scratch_.register_folder_in(parent, ++folders_);
  return mkdir(path.c_str(), 0700) == 0 ? std::optional(std::move(path)) : std::nullopt;
}

}  // namespace ktrace::bench
