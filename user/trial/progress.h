// Tells the user, on stderr, what is running and how long the rest may take.
#pragma once

#include <string>

#include "base/clock.h"

namespace ktrace::trial {

// A terminal has one line, which each step writes over. A log gets a line every few seconds.
class Progress {
 public:
  Progress() = default;
  ~Progress() { clear(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void step(const std::string& text);
  // A line that stays.
  void note(const std::string& text);

 private:
  void clear();

  bool shown_ = false;
  Nanos next_line_{};
};

}  // namespace ktrace::trial
