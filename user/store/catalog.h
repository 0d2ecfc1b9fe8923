// Opens the recordings that some paths name. A file that is named by itself must be sound. One that is only
// in a folder is skipped if it is not, with a warning.
#pragma once

#include <map>

#include "store/recording.h"

namespace ktrace::store {

// Files whose damage came to light only as they were read, by path.
using DamagedFiles = std::map<std::string, Error>;

// Files that lie wholly outside the period are left out. Of several copies of a segment, the fullest counts.
Recordings open_recordings(const std::vector<std::string>& paths, const Selection& selection = {},
                           const DamagedFiles& damaged = {});

// The same files, each by itself. All have been checked for damage.
struct Segments {
  std::vector<SegmentHandle> files;
  Warnings warnings;
};
Segments open_segments(const std::vector<std::string>& paths, const Selection& selection);

// Calls `read`, which opens recordings with the DamagedFiles that it is given, and must print nothing. If it
// meets damage, or a recorder thins a file under it, it starts again.
auto skipping_damage(const auto& read) {
  constexpr int kMostVanished = 3;
  DamagedFiles damaged;
  for (int vanished = 0;;) {
    try {
      return read(damaged);
    } catch (const Error& error) {
      const bool again = error.kind() == ErrorKind::vanished_recording ? ++vanished <= kMostVanished
                         : error.kind() == ErrorKind::damaged_recording
                             ? damaged.emplace(error.file(), error).second
                             : false;
      if (!again) throw;
    }
  }
}

}  // namespace ktrace::store
