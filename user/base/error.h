// A failure that the user can act on: what went wrong, and what to do about it.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace ktrace::inline base {

// For a caller that handles some errors in its own way. It never looks at their text.
enum class ErrorKind : uint8_t {
  other,
  no_privilege,  // Root would be allowed. A command that has no --sudo gives a fix of its own.
  not_a_recording,
  damaged_recording,
  newer_format,
  vanished_recording,  // A recorder thinned or deleted it while it was being read.
};

class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& cause, std::string fix = {}, ErrorKind kind = ErrorKind::other,
                 std::string file = {})
      : runtime_error(cause), fix_(std::move(fix)), kind_(kind), file_(std::move(file)) {}

  [[nodiscard]] const std::string& fix() const { return fix_; }
  [[nodiscard]] ErrorKind kind() const { return kind_; }
  // The recording that is damaged, or has vanished.
  [[nodiscard]] const std::string& file() const { return file_; }

 private:
  std::string fix_;
  ErrorKind kind_;
  std::string file_;
};

std::string describe_errno(int number);

// "cannot open x: No such file or directory".
Error system_error(const std::string& what, int number, std::string fix = {});

// Prints "ktrace: TEXT" on stderr, with any control characters made visible.
void say(const std::string& text);
void say(const Error& error);

}  // namespace ktrace::inline base
