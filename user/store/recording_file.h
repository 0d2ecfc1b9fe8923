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

// Takes a lock that is_being_written sees. It lasts until the descriptor is closed.
void mark_as_being_written(const Fd& file);
// Do not call this for a file that this process has open in SQLite: it would drop SQLite's locks.
bool is_being_written(const std::string& path);

bool has_wal(const std::string& path);

// The size of the file and its WAL together.
int64_t recording_bytes(const std::string& path);

// Opens the file for reading. Throws if it is no recording.
Database open_recording(const std::string& path);

// These two also move or remove the WAL. False, with errno set, if the file could not be moved.
bool move_recording(const std::string& from, const std::string& to);
void remove_recording(const std::string& path);

// Of a file or a folder. Throws on failure, but not if it has gone. See is_being_written about locks.
void sync_to_disk(const std::string& path);

// Folds in a WAL that `Writer::close` could not, or whose writer died. False if the WAL is still there.
bool fold_wal(const std::string& path);

}  // namespace ktrace::store
