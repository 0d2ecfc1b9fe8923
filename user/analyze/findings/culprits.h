// Says whose code a process was running, where that is not the program that the views name.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "store/recording.h"

namespace ktrace::analyze {

struct Culprit {
  std::string name;  // The script's, if an interpreter was given one.
  bool under_bash = false;
};

class Culprits {
 public:
  explicit Culprits(store::Recording& recording) : recording_(recording) {}

  Culprit of(const Image& image);

 private:
  store::Recording& recording_;
  std::unordered_map<Id, Culprit> by_program_;  // Only of interpreters and scripts.
};

// Takes from a forked image the work that it did before its exec, if that was long. The recording has the
// time of that work but not its calls, so the calls that go with it are those of a loop that fits in the
// time.
std::optional<Image> take_work_before_exec(Image& image);

}  // namespace ktrace::analyze
