// What OutputNamer knows of one command that runs under no known builder.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/events.h"
#include "model/facts.h"

namespace ktrace::attribute {

// A job that has no name of its own, and may yet share another's.
struct UnnamedJob {
  Id id = 0;
  int wait_status = 0;
};

// A name, and how the command that earned it ended.
struct SharedName {
  Job job;
  int wait_status = 0;
};

// What a command remembers of a child that has been settled.
struct EndedChild {
  std::optional<SharedName> name{};
  std::vector<UnnamedJob> jobs{};  // Without a name: its own job and those of its helpers.
  ProcessKey forked_by = 0;
  uint64_t input_pipe = 0, output = 0;  // Inodes.
  Nanos end{}, life{}, cpu{};
};

enum class LooseRole : uint8_t {
  tool,
  probe,    // A compiler that makes nothing of use.
  sandbox,  // The files that it writes itself are only about its child.
  builder,  // It starts commands in parallel, but does not say what they are for.
};

struct LooseCommand {
  Job job;
  Id package = 0;
  std::shared_ptr<LooseCommand> parent{};  // Null once it has been settled.
  ProcessKey forked_by = 0;
  LooseRole role = LooseRole::tool;
  std::string tool{};
  Nanos start{};
  std::optional<Nanos> end{};
  int wait_status = 0;
  bool settled = false;
  bool one_image = true;  // It has neither forked nor called exec again.

  uint64_t input_pipe = 0, output = 0;
  SharedFile redirected{};          // Its standard output, if its parent opened that for it.
  std::deque<SharedFile> opened{};  // The last files that it opened for writing.
  std::optional<Nanos> first_write{}, last_write{};

  // These two include its children that have no name.
  Nanos cpu{};
  bool wrote_bytes = false;
  // Of those children, the one that took the most CPU time.
  std::string busiest_tool{};
  Nanos busiest_cpu{};

  int running_children = 0, named_children = 0;
  bool ran_script = false;                  // A child is a script or a builder.
  std::optional<EndedChild> named_child{};  // The last.
  std::deque<EndedChild> children{};        // The last few that may yet get a name, or give one.
  std::optional<SharedName> name{};

  [[nodiscard]] bool runs_others() const { return named_children > 0 || ran_script; }
};

}  // namespace ktrace::attribute
