// The folders, mounts and resources that a benchmark case may use. All of them disappear with the group's
// process, or with its Scratch folder.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace ktrace::bench {

class Scratch;

inline constexpr size_t kKiB = 1 << 10, kMiB = 1 << 20, kPage = 4 * kKiB;

struct BenchSettings {
  bool quick = false;
  std::string dir;
  int cpu = 0;
  std::optional<int> other_cpu{};  // On another core, if one may be used.
};

struct Resources {
  size_t memory = 0, space = 0, processes = 0;
};

enum class Medium : unsigned char { disk, tmpfs };

inline const char* name_of(Medium medium) { return medium == Medium::disk ? "disk" : "tmpfs"; }

void pin_to(int cpu);

// Each method throws on failure.
class BenchContext {
 public:
  BenchContext(const BenchSettings& run_settings, const Scratch& scratch)
      : settings(run_settings), scratch_(scratch) {}

  const BenchSettings& settings;

  // Call before a large allocation. Throws if that would take more than half of what is free.
  void reserve(const Resources& needed) const;

  // A new, empty folder. A folder on disk is under --dir.
  std::string folder(Medium medium = Medium::disk);

  // Mounts on a new folder, in a mount namespace of our own.
  std::string mount(const std::string& device, const std::string& type, const std::string& options);

  // A new folder in `parent`, which may be a cgroup. Returns nothing if that is not allowed.
  std::optional<std::string> folder_in(const std::string& parent);

 private:
  const Scratch& scratch_;
  int folders_ = 0;
};

// Enters a new mount namespace, so that the host sees none of our later mounts. Returns an errno, or 0.
int enter_mount_namespace();

}  // namespace ktrace::bench
