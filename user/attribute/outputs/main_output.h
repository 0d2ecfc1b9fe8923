// Chooses the one path that stands for all the files that a command left behind.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace ktrace::attribute {

struct MainOutput {
  enum class Kind : uint8_t {
    nothing,    // It left no file, or only hidden ones and the like.
    path,       // One file, or the folder of many.
    scattered,  // Many files, with no folder of their own.
  };

  Kind kind = Kind::nothing;
  std::string path{};
};

// All paths are absolute. `redirected` is the file that took the command's standard output, or empty.
MainOutput main_output(std::span<const std::string> written, std::string_view redirected,
                       std::string_view cwd);

}  // namespace ktrace::attribute
