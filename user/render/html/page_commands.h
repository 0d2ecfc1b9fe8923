// The command of each process in the page. They are most of its size, so long ones are cut to fit a budget.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ktrace::render {

class PageCommands {
 public:
  explicit PageCommands(size_t expected_count);

  void add(std::span<const std::string> argv);
  // One command to a line. This may cut them further.
  std::string pack();
  // Nothing if no command was cut.
  [[nodiscard]] std::optional<size_t> cut_width() const {
    return cut_ ? std::optional(width_) : std::nullopt;
  }

 private:
  void cut_to_width(std::string& command);

  std::vector<std::string> commands_;
  size_t width_;
  bool cut_ = false;
};

}  // namespace ktrace::render
