// The mounts that this process sees.
#pragma once

#include <map>
#include <string>

namespace ktrace {

class Mounts {
 public:
  // The mount point that holds `path`, judged by its spelling, and the type of its filesystem.
  // The table is read when it is first needed.
  std::pair<std::string, std::string> find(const std::string& path);

 private:
  std::map<std::string, std::string, std::less<>> types_;
};

}  // namespace ktrace
