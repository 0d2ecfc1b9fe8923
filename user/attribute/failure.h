// Finds the command that failed a build.
//
// Many commands fail in a healthy build: probes, ignored commands, a `grep` that finds nothing. So the search
// goes from the top down. A process that failed is itself the culprit, unless one of its children explains
// it, and each kind of parent has its own rule for that. When in doubt the parent is named, which is never
// false.
#pragma once

#include <memory>
#include <span>

#include "attribute/builders/builder.h"
#include "attribute/failure_rule.h"
#include "track/kept_program.h"

namespace ktrace::attribute {

// A process that ended badly. Its recipe is read last, since a command may be named long after it has ended.
struct FailedCommand {
  std::shared_ptr<const track::KeptProgram> program;
  std::shared_ptr<const RecipeCommand> command;  // Null outside any recipe.
  std::string cwd;
  int wait_status = 0;
  std::optional<bool> oom = false;  // The OOM killer ended the process or a child. Nothing if that may be so.
  std::string target{};             // As make's error message gave it.
  std::string dir{};                // The directory of that make, if the process is the make itself.
  std::shared_ptr<const Job> loose_job{};  // Its job, if it ran under no builder.
};

// What one process knows of its children's failures.
class FailureTrail {
 public:
  // Each exec begins a new trail.
  explicit FailureTrail(FailureRule rule = FailureRule::last_child) : rule_(rule) {}

  void child_started(const RecipeCommand& command);
  // `culprit` is what the child's own trail gave. `command` is the one that the child ran under.
  void child_failed(std::string_view tool, int wait_status, std::shared_ptr<const RecipeCommand> command,
                    FailedCommand culprit);
  void child_succeeded(std::string_view tool);
  void on_error_message(std::string_view message);

  // Call when the process has failed, with its own description. `builder` is null if the process is no
  // builder.
  [[nodiscard]] FailedCommand culprit(FailedCommand self, const Builder* builder) const;

 private:
  struct FailedChild {
    int wait_status = 0;
    std::shared_ptr<const RecipeCommand> command;
    FailedCommand culprit;
    bool parent_went_on = false;  // To other work, after this child had failed.
  };

  [[nodiscard]] bool follows_last_child() const {
    return rule_ == FailureRule::last_child || rule_ == FailureRule::same_status;
  }
  [[nodiscard]] const FailedChild* explanation(int wait_status) const;

  FailureRule rule_;
  std::vector<FailedChild> failed_;
  std::optional<FailedChild> named_in_message_;
  std::string
      childless_target_;  // This target's command failed with no child, as when its program is missing.
  bool message_seen_ = false;
  std::optional<bool> child_oom_ = false;
};

// `builder` is null if the process is no builder.
FailureRule failure_rule(const Builder* builder, std::string_view tool,
                         std::span<const std::string> arguments, bool compiling);

}  // namespace ktrace::attribute
