// Records a host, or a part of it, until a signal or its duration stops it.
#pragma once

#include "record/choose_source.h"
#include "record/scope_options.h"
#include "record/segment_folder.h"

namespace ktrace::record {

inline constexpr int kLivePollMs = 100;
// A recorder that is killed loses what has come since its last commit.
inline constexpr std::chrono::seconds kLiveCommitEvery{1};

struct LiveOptions {
  FolderOptions folder;
  SourceRequest source{.capture = {.variables = {}, .poll_ms = kLivePollMs}};
  ScopeOptions scope{};
  std::string config{};
  Nanos segment_time = std::chrono::minutes(10);
  std::optional<Nanos> duration{};
  std::string prometheus{};
  size_t most_labels = 50;
};

// Calls `ready` with a description once the source is attached. SIGTERM and SIGINT stop it, and SIGHUP
// reloads the rules. It blocks those signals, so call it before any thread starts.
void record_live(const LiveOptions& options, const std::function<void(const std::string&)>& ready);

}  // namespace ktrace::record
