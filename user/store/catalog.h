// Finds the recordings that some paths name.
#pragma once

#include "store/recording.h"

namespace ktrace::store {

// Each path is a recording, or a folder whose *.db files are, with those of the folders in it.
// Files that lie wholly outside the period are left out.
Recordings open_recordings(const std::vector<std::string>& paths, const Period& period = {});

// The same files, each by itself. All have been checked for damage.
std::vector<SegmentHandle> open_segments(const std::vector<std::string>& paths, const Period& period);

}  // namespace ktrace::store
