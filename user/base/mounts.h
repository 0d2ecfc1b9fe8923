// Reads the mount table of this process.
#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ktrace::inline base {

struct Mount {
  dev_t device = 0;
  std::string root;  // The folder of the filesystem that appears at `point`.
  std::string point, type;
  std::string options;  // The filesystem's options, not the mount's.
};

// Parses the text of /proc/PID/mountinfo, and skips malformed lines.
std::vector<Mount> parse_mounts(std::string_view table);
std::vector<Mount> read_mounts();

class Mounts {
 public:
  // The mount point above `path`, found without resolving links, and the type of its filesystem. The mount
  // table is read at the first call.
  std::pair<std::string, std::string> find(const std::string& path);

 private:
  std::map<std::string, std::string, std::less<>> types_;
};

}  // namespace ktrace::inline base
