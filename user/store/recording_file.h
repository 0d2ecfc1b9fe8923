// A recording as files: the database, and the WAL that lies beside it until it is finished.
#pragma once

#include <string>

#include "base/handle.h"
#include "store/sqlite.h"

namespace ktrace::store {

inline constexpr const char* kRecordFix = "name a file that `ktrace -- CMD` or `ktrace live` wrote";

// True if the file begins as a recording of any version does.
bool looks_like_recording(const Fd& file);

// Throws for a recording, and for the WAL of one that is unfinished.
void refuse_to_overwrite_recording(const std::string& path, const std::string& fix);

// The mark lasts until the descriptor is closed.
void mark_as_being_written(const Fd& file);
// Not for a file that this process has open in SQLite, whose locks it would drop.
bool is_being_written(const std::string& path);

bool has_wal(const std::string& path);

// With its WAL.
int64_t recording_bytes(const std::string& path);

// For reading. Throws if it is no recording.
Database open_recording(const std::string& path);

// These two take its WAL with it. False with errno set if it could not be moved.
bool move_recording(const std::string& from, const std::string& to);
void remove_recording(const std::string& path);

// Does what `Writer::close` does, if that could not, or its writer died. False if the WAL is still there.
bool fold_wal(const std::string& path);

}  // namespace ktrace::store
