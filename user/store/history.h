// Where recordings go when no file is named, and how they are found again.
//
// A recording must not lie in the build's tree, where it would dirty `git status` or set off a rebuild. Each
// user has a state folder, which has a subfolder for each working directory:
//
//     ~/.local/state/ktrace/HASH-OF-THE-DIRECTORY/20260131T070000.123456.db
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/identity.h"

namespace ktrace::store {

// A recording of this name in the working directory counts as one of its runs.
inline constexpr const char* kLocalRecording = "ktrace.db";

// A path for a new run of the working directory, in a folder that exists. Call it with the rights of `owner`,
// or with none for the user who runs ktrace. Throws if no folder can be written.
std::string new_run_path(const std::optional<Identity>& owner);

// Lists another user's recording among the caller's own runs, as after `ktrace --user`. Does nothing if the
// caller has no state folder.
void link_run(const std::string& path);

// Deletes the oldest runs in the state folder that holds `newest`, until it is within the limits. Never
// deletes `newest`, or a recording that is being written.
void prune_history(const std::string& newest);

// The paths of the working directory's recordings, newest first.
std::vector<std::string> runs_here();

// The first of those. Throws if there is none.
std::string last_run_here();

}  // namespace ktrace::store
