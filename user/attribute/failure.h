// Finds the command that failed a build.
//
// Many commands fail in a healthy build: probes, ignored lines, a `grep` that finds nothing. So the search
// goes from the top down. A process that failed is itself the culprit, unless one of its children explains
// it, and each kind of parent has its own rule for that. When in doubt the parent is named, which is never
// false.
#pragma once

#include <memory>
#include <span>

#include "attribute/builders/builder.h"

namespace ktrace::attribute {

// A process that ended badly. Its recipe is read last, since a line may be named long after it has ended.
struct FailedCommand {
  std::shared_ptr<const Program> program;
  std::shared_ptr<const Line> line;  // Null outside any recipe.
  std::string cwd;
  int wait_status = 0;
  bool killed = false;   // It or a child died of SIGKILL, as the OOM killer's victims do.
  std::string target{};  // As make's error message gave it.
  std::string dir{};     // The directory of that make, if the process is the make itself.
};

// What one process knows of its children's failures.
class FailureTrail {
 public:
  enum class Rule : uint8_t {
    itself,       // A compiler or a configure script: its children's failures are details, or probes.
    last_child,   // A shell or a wrapper: the last child to fail, if the parent passed that on.
    same_status,  // The same, in a script that ignores some failures: only if the statuses are equal.
    first_child,  // ninja or cargo, which stop at any failure.
    make,         // The child that make's own message names.
  };

  // Each exec begins a new one.
  explicit FailureTrail(Rule rule = Rule::last_child) : rule_(rule) {}

  void child_started(const Line& line);
  // `culprit` is what the child's own trail gave. `line` is the one that the child ran under.
  void child_failed(std::string_view tool, int wait_status, std::shared_ptr<const Line> line,
                    FailedCommand culprit);
  void child_succeeded(std::string_view tool);
  void make_said(std::string_view message);

  // Call when the process has failed, with its own description. `builder` is null if it is none.
  [[nodiscard]] FailedCommand culprit(FailedCommand self, const Builder* builder) const;

 private:
  struct FailedChild {
    int wait_status = 0;
    std::shared_ptr<const Line> line;
    FailedCommand culprit;
    bool passed_over = false;  // Its parent went on to other work.
  };

  [[nodiscard]] bool follows_last_child() const {
    return rule_ == Rule::last_child || rule_ == Rule::same_status;
  }
  [[nodiscard]] const FailedChild* explanation(int wait_status) const;

  Rule rule_;
  std::vector<FailedChild> failed_;
  std::optional<FailedChild> named_by_make_;
  std::string childless_target_;  // Its line failed with no child, as when its program is missing.
  bool make_spoke_ = false, child_killed_ = false;
};

// `builder` is the name of the process's builder, such as "make", or empty if it is no builder.
FailureTrail::Rule failure_rule(std::string_view builder, std::string_view tool,
                                std::span<const std::string> arguments, bool compiling);

}  // namespace ktrace::attribute
