// The wrapped command. It is forked before ktrace opens, blocks or raises anything, so it inherits just
// what it would have from the shell; then it waits, and execs only when the probes are in place.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/handle.h"
#include "base/identity.h"

namespace ktrace::record {

inline constexpr int kExitCannotStart = 125;
inline constexpr int kExitCannotExecute = 126;
inline constexpr int kExitNotFound = 127;

class CommandError : public Error {
 public:
  CommandError(const Error& error, int exit_code) : Error(error), exit_code_(exit_code) {}
  [[nodiscard]] int exit_code() const { return exit_code_; }

 private:
  int exit_code_;
};

// A signal, such as Ctrl-C, ended the command's process while the probes were loading.
struct Interrupted : std::exception {
  explicit Interrupted(int status) : wait_status(status) {}
  int wait_status;
};

// What the command's process can be asked to do before it execs.
enum class Preparation : char { allow_tracing = 1, filter_lookups, output_to_stderr, drop_capabilities };

// How a command's surroundings differ from ktrace's own.
struct Launch {
  std::vector<std::string> variables{};  // NAME=value.
  int output = -1;                       // If not -1, all its output goes here, and it has no input.
};

class Command {
 public:
  // Throws CommandError if the command is not there, or is not executable, for `identity`.
  Command(std::vector<std::string> argv, const std::optional<Identity>& identity, const Launch& launch = {});
  ~Command();
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] const std::vector<std::string>& argv() const { return argv_; }

  // Gives an errno, or 0.
  int prepare(Preparation step);

  // Keeps the command from inheriting the ambient capabilities that a source needs. Root's build stays root.
  void withhold_capabilities();

  // Lets the command exec, with `variable` (NAME=value, or empty) set. Throws CommandError if the exec fails.
  void release(const std::string& variable);

  // Throws Interrupted if a signal has ended the waiting process.
  void check_alive();

 private:
  void kill_child();
  [[nodiscard]] CommandError exec_error(int number, bool found) const;

  std::vector<std::string> argv_;
  pid_t pid_ = -1;
  Fd socket_;
  bool running_ = false;
};

// If the caller closed a standard descriptor, a file of ktrace's would take its number and get ktrace's
// messages. The stand-ins close on exec, so the command still finds them closed.
void occupy_standard_descriptors();

// Ends this process as `wait_status` says that the command ended.
[[noreturn]] void end_as(int wait_status);

}  // namespace ktrace::record
