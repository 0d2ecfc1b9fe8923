#include "render/html/page_commands.h"

#include <algorithm>

#include "base/text.h"
#include "render/html/markup.h"
#include "render/html/packing.h"

namespace ktrace::render {
namespace {

constexpr size_t kCommandBytes = 16 << 20;  // The budget for all commands, before packing.
constexpr size_t kShortestCommand = 8;

}  // namespace

void PageCommands::add(std::span<const std::string> argv) {
  cut_to_width(commands_.emplace_back(pasteable(shell_line(argv))));
  bytes_ += commands_.back().size();
  while (bytes_ > kCommandBytes && width_ > kShortestCommand) shorten_longest();
}

void PageCommands::cut_to_width(std::string& command) {
  if (command.size() <= width_) return;
  const std::string line = printable(command);
  if (display_width(line) <= width_) return;
  cut_ = true;
  command = elide(line, width_);
  command.shrink_to_fit();
}

void PageCommands::shorten_longest() {
  const size_t longest = std::ranges::max_element(commands_, {}, &std::string::size)->size();
  width_ = std::max(std::min(width_, longest) * 2 / 3, kShortestCommand);
  bytes_ = 0;
  for (std::string& command : commands_) {
    cut_to_width(command);
    bytes_ += command.size();
  }
}

std::string PageCommands::pack(size_t most_bytes) {
  for (;;) {
    std::string text = packed(join(commands_, std::string_view("\0", 1)));
    if (text.size() <= most_bytes || width_ <= kShortestCommand) return text;
    // Packing is slow, so it is tried again only when a good part has gone.
    for (const size_t before = bytes_; bytes_ > before * 9 / 10 && width_ > kShortestCommand;)
      shorten_longest();
  }
}

}  // namespace ktrace::render
