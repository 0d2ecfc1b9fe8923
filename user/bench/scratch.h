// The temporary folder of one group of cases. Everything that the group creates on the host is inside this
// folder, or listed there.
//
// The owning process holds a lock on the folder. A cleanup list inside names the folders made elsewhere, such
// as cgroups, each recorded before it is made. So a later run that finds the folder unlocked can clean up
// after a process that was killed.
#pragma once

#include <optional>
#include <string>

#include "base/error.h"
#include "base/handle.h"

namespace ktrace::bench {

class Scratch {
 public:
  // If the folder cannot be made, `path` throws the reason.
  explicit Scratch(const std::string& dir);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] const std::string& path() const;

  // Returns a path in `parent`, and adds it to the cleanup list.
  [[nodiscard]] std::string register_folder_in(const std::string& parent, int number) const;

 private:
  std::string path_;
  Fd lock_, cleanup_list_;
  std::optional<Error> error_;
};

// Removes this user's scratch folders in `dir` whose owning process has ended.
void remove_abandoned_scratch(const std::string& dir);

}  // namespace ktrace::bench
