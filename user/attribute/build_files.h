// How attribution reads a build's own files, such as ninja's manifest or a compiler's @file.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/clock.h"

namespace ktrace::attribute {

struct FilePiece {
  std::string bytes;
  uint64_t file = 0;  // The file's inode.
  size_t size = 0;    // Of the whole file.
  int64_t modified_ns = 0;
  uint32_t owner = 0;
};

// The process whose root directory a path starts from. Its parent most likely has the same root, and outlives
// it.
struct Viewpoint {
  int pid = 0, parent_pid = 0;
  bool other_root = false;
};

// Any function may be empty.
struct BuildFiles {
  // Gives an @file's text, if it has not changed since the given time.
  std::function<std::optional<std::string>(const std::string& path, Nanos time)> response;
  // Gives at most `limit` bytes of a file.
  std::function<std::optional<FilePiece>(const Viewpoint&, const std::string& path, size_t from,
                                         size_t limit)>
      piece;
  // These two never wait for a filesystem. The first gives a folder's path with no links in it, or "".
  std::function<std::string(const std::string& path)> real_directory{};
  std::function<std::optional<int64_t>(const std::string& path)> size{};
};

}  // namespace ktrace::attribute
