#include "bench/rigs/volume.h"

#include <fcntl.h>
#include <linux/loop.h>
#include <sys/ioctl.h>

#include "bench/rigs/children.h"
#include "bench/rigs/files.h"

namespace ktrace::bench {
namespace {

struct Loop {
  std::string path;
  Fd device;
};

// Another program may take the free device first.
Loop attach(const Fd& control, const Fd& image) {
  loop_config config{};
  config.fd = static_cast<__u32>(image.get());
  config.info.lo_flags = LO_FLAGS_AUTOCLEAR;
  for (int tries = 0;; ++tries) {
    std::string path =
        fmt::format("/dev/loop{}", must(ioctl(control.get(), LOOP_CTL_GET_FREE), "find a free loop device"));
    Fd device(open(path.c_str(), O_RDWR | O_CLOEXEC));
    if (device && ioctl(device.get(), LOOP_CONFIGURE, &config) == 0)
      return {std::move(path), std::move(device)};
    if (errno != EBUSY || tries == 20) throw system_error("cannot set up " + path, errno);
  }
}

}  // namespace

std::string mount_volume(Site& site, const Filesystem& filesystem, size_t bytes) {
  const Fd control(open("/dev/loop-control", O_RDWR | O_CLOEXEC));
  if (!control)
    throw system_error("cannot use loop devices", errno,
                       errno == ENOENT ? "load the loop module" : "run as root, outside any container");
  std::vector command{find_tool("mkfs." + filesystem.type, filesystem.package)};
  site.reserve({.memory = bytes, .space = bytes});
  const std::string folder = site.folder(), path = folder + "/image";
  const Fd image = create_file(path);
  unlink(path.c_str());
  must(ftruncate(image.get(), static_cast<off_t>(bytes)), "size a file");
  // mkfs gets the file and not the device, so that it can harm nothing else, and tells the kernel of none.
  command.insert(command.end(), filesystem.mkfs_flags.begin(), filesystem.mkfs_flags.end());
  command.push_back(fmt::format("/proc/{}/fd/{}", getpid(), image.get()));
  run_tool(command, folder);
  const Loop loop = attach(control, image);
  return site.mount(loop.path, filesystem.type, filesystem.mount_options);
}

}  // namespace ktrace::bench
