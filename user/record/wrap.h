// Runs one command and records it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "attribute/package_rules.h"
#include "base/identity.h"
#include "record/choose_source.h"

namespace ktrace::record {

inline constexpr std::chrono::milliseconds kWrapCommitEvery{500};

struct WrapOptions {
  std::vector<std::string> command;
  std::string output;  // Empty for a new run in the history of the working directory.
  SourceRequest source;
  std::optional<Identity> identity;
  attribute::PackageRules rules;
  std::function<void(const Event&)> on_event{};  // Sees each event, unmasked, before attribution does.
  Launch launch{};
};

struct WrapResult {
  int wait_status = 0;
  std::string path;  // The recording, complete or not. Empty if there is none.
  bool in_history = false;
};

// Throws only if the command has not run. Once it runs, a failure to record is only a warning.
WrapResult wrap(const WrapOptions& options);

}  // namespace ktrace::record
