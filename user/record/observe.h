// Runs one command under several sources at once. Each has a thread of its own, so that none waits for
// another, and each one's CPU time can be told apart.
#pragma once

#include "base/identity.h"
#include "model/observation.h"
#include "model/source.h"

namespace ktrace::record {

struct ObserveOptions {
  std::vector<std::string> command;
  std::vector<int> poll_ms;
  Detail bpf_detail = Detail::process;
  std::optional<Identity> identity;
};

struct Observed {
  int wait_status = 0;
  std::vector<Observation> observations;  // BPF's, the connector's, and then each poller's.
};

// The command's stdout goes to stderr. Throws only if the command has not run.
Observed observe(const ObserveOptions& options);

}  // namespace ktrace::record
