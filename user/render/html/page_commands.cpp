#include "render/html/page_commands.h"

#include <algorithm>

#include "base/text.h"
#include "render/html/packing.h"

namespace ktrace::render {
namespace {

// The budget for all commands, before and after packing.
constexpr size_t kCommandBytes = 16 << 20, kPackedCommandBytes = 2 << 20;
constexpr size_t kLongestCommand = 4096, kShortestCommand = 8;

}  // namespace

PageCommands::PageCommands(size_t expected_count)
    : width_(std::clamp(kCommandBytes / (expected_count + 1), kShortestCommand, kLongestCommand)) {}

void PageCommands::add(std::span<const std::string> argv) {
  cut_to_width(commands_.emplace_back(printable(shell_line(argv))));
}

void PageCommands::cut_to_width(std::string& command) {
  if (command.size() <= width_) return;
  cut_ |= display_width(command) > width_;
  command = elide(command, width_);
  command.shrink_to_fit();
}

std::string PageCommands::pack() {
  for (;;) {
    std::string text = packed(join(commands_, "\n"));
    if (text.size() <= kPackedCommandBytes || width_ <= kShortestCommand) return text;
    const size_t longest = std::ranges::max(commands_, {}, &std::string::size).size();
    width_ = std::max(std::min(width_, longest) * 2 / 3, kShortestCommand);
    for (std::string& command : commands_) cut_to_width(command);
  }
}

}  // namespace ktrace::render
