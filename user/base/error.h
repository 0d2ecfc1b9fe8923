// A failure that the user can act on: what went wrong, and what to do about it.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace ktrace::inline base {

class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& cause, std::string fix = {})
      : runtime_error(cause), fix_(std::move(fix)) {}

  [[nodiscard]] const std::string& fix() const { return fix_; }

 private:
  std::string fix_;
};

// The fix for a lack of privilege. A command that has no --sudo gives its own in place of this.
inline constexpr const char* kGetPrivilege =
    "run as root, or run ktrace --sudo -- CMD, or give ktrace CAP_BPF and CAP_PERFMON";

std::string describe_errno(int number);

// "cannot open x: No such file or directory".
Error system_error(const std::string& what, int number, std::string fix = {});

// Prints "ktrace: TEXT" on stderr, with any control characters made visible.
void say(const std::string& text);
void say(const Error& error);

}  // namespace ktrace::inline base
