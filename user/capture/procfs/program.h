// Reads what program a process is running, from /proc and from the process's memory.
#pragma once

#include "capture/procfs/stat.h"
#include "model/source.h"

namespace ktrace::capture {

// Returns false unless the whole range could be read.
bool read_memory(pid_t pid, uint64_t address, std::span<std::byte> into);

// Reads a C string. Returns nothing if it cannot be read, or does not end within `limit` bytes.
std::optional<std::string> read_string(pid_t pid, uint64_t address, size_t limit);

// A link of /proc/PID, such as "cwd" or "fd/3", relative to the process's own root. Empty if unknown.
std::string read_directory(pid_t pid, std::string_view link);

// Returns nothing if the link cannot be read, as when the process has ended. Empty if the path is too long.
std::optional<std::string> read_cwd(pid_t pid);

// The process's cgroup in the version 2 hierarchy. Empty if unknown.
std::string read_cgroup(pid_t pid);

// The result has no argv if the process has ended, or is in the middle of another exec.
Executed read_program(pid_t pid, const ProcStat& stat, const CaptureOptions& options);

// For a process that is not stopped. Returns nothing if an exec overlapped the reading, since the parts may
// then come from two programs.
std::optional<Executed> read_program_if_stable(pid_t pid, const ProcStat& stat,
                                               const CaptureOptions& options);

}  // namespace ktrace::capture
