#include "trial/progress.h"

#include <unistd.h>

#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "render/render.h"

namespace ktrace::trial {

void Progress::step(const std::string& text) {
  constexpr std::chrono::seconds kLineEvery{5};
  if (const size_t width = render::style_for(STDERR_FILENO).width; width > 1) {
    clear();
    shown_ = write_all(STDERR_FILENO, elide("ktrace: " + printable(text), width - 1));
  } else if (monotonic_now() >= next_line_) {
    say(text);
    next_line_ = monotonic_now() + kLineEvery;
  }
}

void Progress::note(const std::string& text) {
  clear();
  say(text);
  next_line_ = {};
}

void Progress::clear() {
  if (std::exchange(shown_, false)) write_all(STDERR_FILENO, "\r\033[K");
}

}  // namespace ktrace::trial
