// One version of a file that a build used. Events and facts share these, since most compiles read the same
// headers.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"

namespace ktrace::inline model {

struct File {
  std::string path;  // Absolute. Of a file that was opened, it has no symbolic link in it.
  std::optional<int64_t> size_bytes{};
  uint64_t inode = 0;  // With the device; 0 if not known. It finds a file again after its folder was renamed.
  Nanos modified{};    // Since 1970. 0 for a file that is being written, or is gone.

  bool operator==(const File&) const = default;
};

using SharedFile = std::shared_ptr<const File>;

inline SharedFile share(File file) { return std::make_shared<const File>(std::move(file)); }

// False for what the kernel makes up as it is read, which no build can change.
inline bool is_stored_file(std::string_view path) {
  return path.starts_with('/') && !path.starts_with("/proc/") && !path.starts_with("/sys/");
}

// These stand for the paths of the mappings that are no file's.
inline constexpr std::string_view kHeapMapping = "[heap]", kAnonymousMapping = "[anon]",
                                  kStackMapping = "[stack]", kUnknownMapping = "(unknown)";

}  // namespace ktrace::inline model
