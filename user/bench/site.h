// What a case may use of the host. All of it ends with the group's process, or is in its Scratch.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace ktrace::bench {

class Scratch;

inline constexpr size_t kKiB = 1 << 10, kMiB = 1 << 20, kPage = 4 * kKiB;

struct Setting {
  bool quick = false;
  std::string dir;
  int cpu = 0;
  std::optional<int> other_cpu{};  // On another core, if one may be used.
};

struct Needs {
  size_t memory = 0, space = 0, processes = 0;
};

enum class Medium : unsigned char { disk, tmpfs };

inline const char* name_of(Medium medium) { return medium == Medium::disk ? "disk" : "tmpfs"; }

void pin_to(int cpu);

// Each function throws if it cannot.
class Site {
 public:
  Site(const Setting& run, const Scratch& scratch) : setting(run), scratch_(scratch) {}

  const Setting& setting;

  // Call before taking much. It refuses more than half of what is free.
  void reserve(const Needs& needs) const;

  // A new, empty folder. One on disk is under --dir.
  std::string folder(Medium medium = Medium::disk);

  // Mounts on a new folder, in a mount namespace of our own.
  std::string mount(const std::string& device, const std::string& type, const std::string& options);

  // A new folder in `parent`, which may be a cgroup. Nothing if that is not allowed.
  std::optional<std::string> folder_in(const std::string& parent);

 private:
  const Scratch& scratch_;
  int folders_ = 0;
};

// From here on, no mount of ours is seen by the host. Gives an errno, or 0.
int enter_mount_namespace();

}  // namespace ktrace::bench
