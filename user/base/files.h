#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/handle.h"

namespace ktrace::inline base {

// Opens for reading only if it is a regular file, so that a FIFO or a device is never touched.
Fd open_regular(const std::string& path);

// Reads to the end, or gives nothing if that fails or lies beyond `limit` bytes.
std::optional<std::string> read_all(const Fd& file, size_t limit);

// The whole of a small file, such as one in /proc.
std::optional<std::string> read_file(const std::string& path, size_t limit = 1 << 20);

// What follows `start` on the first line of the file that has it.
std::optional<std::string> line_after(const std::string& path, std::string_view start);

// Empty if it cannot be read, or is longer than PATH_MAX.
std::string read_link(const std::string& path);

// True if the kernel knows, without asking any filesystem, that the path exists. It does of all that was made
// or used lately. This never waits for a disk or a server, and is always false before Linux 5.12.
bool is_cached_path(const std::string& path);

// False with errno set if some of it could not be written.
bool write_all(int descriptor, std::string_view bytes);

// A reader sees the old text or the new, never a part. Throws if it cannot, or if a link, a device or the
// like has that name.
void replace_file(const std::string& path, std::string_view text);

// `type` is a SOCK_ constant. Each end is told when the other closes. Throws if it cannot.
std::array<Fd, 2> socket_pair(int type);

// A child inherits this, so call it after the build has forked.
void raise_descriptor_limit();

struct ProgramSearch {
  std::string path;
  int error = 0;  // As execvp would fail.
};

// Looks for a program as execvp does, with the caller's PATH and rights.
ProgramSearch find_program(const std::string& name);

// A name for an open file that works even if the file lives in another mount namespace.
std::string descriptor_path(const Fd& file);

}  // namespace ktrace::inline base
