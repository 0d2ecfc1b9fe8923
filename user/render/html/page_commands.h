// The command of each process in the page. If they pass a budget, the longest are cut.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ktrace::render {

class PageCommands {
 public:
  void add(std::span<const std::string> argv);
  // They are separated by NULs. This cuts them further, if they would pass `most_bytes`.
  std::string pack(size_t most_bytes);
  // Nothing if no command was cut.
  [[nodiscard]] std::optional<size_t> cut_width() const {
    return cut_ ? std::optional(width_) : std::nullopt;
  }

 private:
  void cut_to_width(std::string& command);
  void shorten_longest();

  std::vector<std::string> commands_;
  size_t width_ = SIZE_MAX, bytes_ = 0;
  bool cut_ = false;
};

}  // namespace ktrace::render
