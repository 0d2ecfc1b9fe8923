// Turns --cgroup, --pid and --uid into a scope.
#pragma once

#include "model/source.h"

namespace ktrace::record {

struct ScopeOptions {
  std::optional<std::string> cgroup, user;
  std::optional<pid_t> pid;
};

// Throws if there is no such thing.
Scope find_scope(const ScopeOptions& options);

// The options that would ask for it.
std::vector<std::string> words_for(const Scope& scope);

}  // namespace ktrace::record
