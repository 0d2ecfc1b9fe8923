// The files of a recording. A file that changed has several versions, which share a path.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/flat_table.h"
#include "store/recording.h"

namespace ktrace::analyze {

using FileId = uint32_t;  // A version, as a StoredFileUse numbers it.
using PathId = uint32_t;
inline constexpr FileId kNoFile = UINT32_MAX;

// The compiler, its libraries and its headers are read by every compile, but no one edits them.
bool is_system_file(const std::string& path, const std::string& build_dir);

class FileIndex {
 public:
  FileIndex() = default;
  explicit FileIndex(store::Recording& recording);

  struct Version {
    PathId path = 0;
    std::optional<int64_t> size_bytes;
    uint64_t inode = 0;
    Nanos modified{};
    PathId written_as = 0;  // Another path, if only that one was written, and has the same inode.
  };

  [[nodiscard]] const std::vector<std::string>& paths() const { return paths_; }
  [[nodiscard]] const std::string& path_of(FileId file) const { return paths_[versions_.at(file).path]; }
  [[nodiscard]] std::optional<PathId> find(std::string_view path) const;
  [[nodiscard]] const std::vector<Version>& versions() const { return versions_; }
  std::vector<Version>& versions() { return versions_; }

 private:
  std::vector<std::string> paths_;
  std::vector<Version> versions_;
  FlatTable<PathId> by_path_;
};

}  // namespace ktrace::analyze
