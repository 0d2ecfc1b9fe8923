// Runs one command and records it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "attribute/package_rules.h"
#include "base/identity.h"
#include "record/choose_source.h"

namespace ktrace {

struct WrapOptions {
  std::vector<std::string> command;
  std::string output;
  SourceWish source;
  std::optional<Identity> identity;
  PackageRules rules;
};

struct Wrapped {
  int wait_status = 0;
  bool recorded = false;  // There is a recording to read, whole or not.
};

// Throws only if the command has not run. Once it runs, a failure of ours is a warning.
Wrapped wrap(const WrapOptions& options);

}  // namespace ktrace
