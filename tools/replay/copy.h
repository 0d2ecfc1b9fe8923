// Makes a stream's events into those of one more copy of its build, with process keys, pids and paths that no
// other copy has. Copy 0 is the build as it was saved. In copy 7, /home/me/a.c is /copy-7/home/me/a.c.
#pragma once

#include <string>

#include "replay/event_texts.h"
#include "replay/stream.h"

namespace ktrace::replay {

class Copy {
 public:
  Copy(const StreamHeader& header, int64_t number);

  void rewrite(Event& event) const;
  // Scales each counter by a factor of this copy's own, so that copies do not compress as real builds never
  // would.
  void vary(Event& event) const;

 private:
  void move_paths(std::string& text) const;

  const StreamHeader& header_;
  ProcessKey key_offset_;
  std::string path_prefix_;
  mutable ChangedSteps moved_steps_;
};

// The path as the stream has it.
std::string_view without_copy_prefix(std::string_view path);

}  // namespace ktrace::replay
