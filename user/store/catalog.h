// Finds the recordings that some paths name.
#pragma once

#include "store/recording.h"

namespace ktrace {

// Each path is a recording, or a folder whose *.db files are, with those of the folders in it.
// Files that lie wholly outside the period are left out.
Recordings open_recordings(const std::vector<std::string>& paths, const Period& period = {});

// The same, but each segment is a recording by itself, and is open only during its visit.
void for_each_segment(const std::vector<std::string>& paths, const Period& period,
                      const std::function<void(const Recordings&)>& visit);

}  // namespace ktrace
