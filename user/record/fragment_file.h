// The makefile fragment, on disk for as long as the build runs.
#pragma once

#include <string>

namespace ktrace::record {

class FragmentFile {
 public:
  FragmentFile();
  ~FragmentFile();
  FragmentFile(const FragmentFile&) = delete;
  FragmentFile& operator=(const FragmentFile&) = delete;

  // MAKEFILES=..., with the fragment before any that the caller set.
  [[nodiscard]] std::string variable() const;

 private:
  std::string path_;
};

}  // namespace ktrace::record
