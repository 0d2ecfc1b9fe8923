// Claims the path of a new recording without harming what is there.
#pragma once

#include <string>

#include "base/handle.h"

namespace ktrace::store {

// Moves an earlier recording to PATH.old and creates PATH, empty and private. Unless `keep` is called,
// destruction puts everything back. Refuses to replace anything but a recording that nobody is writing.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void keep();

  // False if the build has deleted or replaced the file.
  [[nodiscard]] bool still_there() const;

  // Where the file was created, even if the working directory has since been deleted.
  [[nodiscard]] const std::string& absolute_path() const { return absolute_path_; }

  // Copies the finished recording from its open descriptor, which outlives its name. Makes any missing
  // folder, and claims `path` as the constructor does.
  void copy_to(const std::string& path) const;

 private:
  void put_back();

  std::string path_, old_path_, spare_path_, absolute_path_;
  Fd lock_;
  bool moved_current_ = false, moved_old_ = false, kept_ = false;
};

}  // namespace ktrace::store
