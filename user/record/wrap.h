// Runs one command and records it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "attribute/package_rules.h"
#include "base/identity.h"
#include "record/choose_source.h"

namespace ktrace::record {

struct WrapOptions {
  std::vector<std::string> command;
  std::string output;  // Empty for a new run in the history of the working directory.
  SourceWish source;
  std::optional<Identity> identity;
  attribute::PackageRules rules;
};

struct Wrapped {
  int wait_status = 0;
  std::string path;  // Of the recording, whole or not. Empty if there is none.
  bool in_history = false;
};

// Throws only if the command has not run. Once it runs, a failure of ours is a warning.
Wrapped wrap(const WrapOptions& options);

}  // namespace ktrace::record
