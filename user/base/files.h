// Small wrappers around the system calls for files, descriptors and sockets.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/handle.h"

namespace ktrace::inline base {

// Opens `path` for reading only if it is a regular file, so that a FIFO or a device is never touched.
Fd open_regular(const std::string& path);

// Reads to the end of the file. Returns nothing if a read fails, or if the file is longer than `limit` bytes.
std::optional<std::string> read_all(const Fd& file, size_t limit);

// The whole of a small file, such as one in /proc.
std::optional<std::string> read_file(const std::string& path, size_t limit = 1 << 20);

// The rest of the first line of the file that begins with `start`.
std::optional<std::string> line_after(const std::string& path, std::string_view start);

// The target of a symbolic link. Empty if the link cannot be read, or the target is longer than PATH_MAX.
std::string read_link(const std::string& path);

// True if the dentry cache shows that the path exists, as it does for any path that was recently created or
// used. This never waits for a disk or a server, and is always false before Linux 5.12.
bool is_cached_path(const std::string& path);

// The same goes for these two. The first gives a folder's path with its symbolic links resolved, or "". The
// second gives the size of a regular file, and follows no link.
std::string cached_real_directory(const std::string& path);
std::optional<int64_t> cached_size(const std::string& path);

// Returns false, with errno set, unless all the bytes were written.
bool write_all(int descriptor, std::string_view bytes);

// Replaces a file atomically: a reader sees the old text or the new, never a part. Throws on failure, or if
// `path` names anything but a regular file.
void replace_file(const std::string& path, std::string_view text, mode_t mode = 0644);

// A connected pair of Unix sockets. `type` is a SOCK_ constant. Throws on failure.
std::array<Fd, 2> socket_pair(int type);

// Raises the soft limit on open files to the hard limit. Children inherit the limit, so call this after the
// build has forked.
void raise_descriptor_limit();

struct ProgramSearch {
  std::string path;
  int error = 0;  // The errno with which execvp would fail, or 0.
};

// Looks for a program as execvp does, with the caller's PATH and rights.
ProgramSearch find_program(const std::string& name);

// A name for an open file that works even if the file lives in another mount namespace.
std::string descriptor_path(const Fd& file);

}  // namespace ktrace::inline base
