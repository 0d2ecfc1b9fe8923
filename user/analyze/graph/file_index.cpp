#include "analyze/graph/file_index.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/text.h"

namespace ktrace::analyze {

bool is_system_file(const std::string& path, const std::string& build_dir) {
  const std::string top = path.substr(0, path.find('/', 1));
  return has_word("/bin /etc /lib /lib32 /lib64 /nix /opt /sbin /snap /usr", top) &&
         !path.starts_with("/usr/src/") && path_below(build_dir, path) == path;
}

FileIndex::FileIndex(store::Recording& recording) {
  recording.for_each_file([this](File&& file) {
    const PathId path = find(file.path).value_or(static_cast<PathId>(paths_.size()));
    if (path == paths_.size()) {
      by_path_.insert(hash_bytes(file.path), path);
      paths_.push_back(std::move(file.path));
    }
    versions_.push_back({path, file.size_bytes, file.inode, file.modified, path});
  });
}

std::optional<PathId> FileIndex::find(std::string_view path) const {
  const PathId* found = by_path_.find(hash_bytes(path), [&](PathId each) { return paths_[each] == path; });
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

}  // namespace ktrace::analyze
