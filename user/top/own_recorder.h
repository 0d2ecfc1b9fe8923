// A recorder that `ktrace top` runs for itself, in a child process. Its folder is temporary, and is removed
// when the recorder stops.
#pragma once

#include "record/live.h"

namespace ktrace::top {

class OwnRecorder {
 public:
  // Waits until the recorder has attached. Throws if it cannot start.
  explicit OwnRecorder(record::LiveOptions options);
  ~OwnRecorder();
  OwnRecorder(const OwnRecorder&) = delete;
  OwnRecorder& operator=(const OwnRecorder&) = delete;

  [[nodiscard]] const std::string& folder() const { return folder_; }

 private:
  std::string folder_;
  pid_t child_ = 0;
};

}  // namespace ktrace::top
