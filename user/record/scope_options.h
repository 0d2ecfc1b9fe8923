// Turns --cgroup, --pid and --uid into a scope.
#pragma once

#include "model/source.h"

namespace ktrace::record {

struct ScopeOptions {
  std::optional<std::string> cgroup, user;
  std::optional<pid_t> pid;
};

// Throws if the cgroup, process or user does not exist.
Scope find_scope(const ScopeOptions& options);

// The command-line options that select the scope.
std::vector<std::string> words_for(const Scope& scope);

}  // namespace ktrace::record
