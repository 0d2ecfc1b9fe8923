// The mounts that this process sees.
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
  std::string options;  // Of the filesystem.
};

// The text of /proc/PID/mountinfo. Lines that make no sense are skipped.
std::vector<Mount> parse_mounts(std::string_view table);
std::vector<Mount> read_mounts();

class Mounts {
 public:
  // The mount point that holds `path`, judged by its spelling, and the type of its filesystem.
  // The table is read when it is first needed.
  std::pair<std::string, std::string> find(const std::string& path);

 private:
  std::map<std::string, std::string, std::less<>> types_;
};

}  // namespace ktrace::inline base
