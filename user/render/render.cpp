#include "render/render.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>

namespace ktrace::render {
namespace {

constexpr auto kFormats = std::to_array<Format>({
    {"text", write_text, true},
    {"json", write_json, true},
    {"csv", write_csv, false},
    {"markdown", write_markdown, true},
});

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

std::span<const Format> formats() { return kFormats; }

Style style_for(int descriptor) {
  Style style;
  if (isatty(descriptor) == 0) return style;
  style.colour = variable("NO_COLOR").empty() && variable("TERM") != "dumb";
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) == 0) style.width = size.ws_col;
  return style;
}

}  // namespace ktrace::render
