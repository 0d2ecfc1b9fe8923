// What /proc and a process's memory tell of the program that it runs.
#pragma once

#include "capture/procfs/stat.h"
#include "model/source.h"

namespace ktrace::capture {

// False unless all of it could be read.
bool read_memory(pid_t pid, uint64_t address, std::span<std::byte> into);

// Nothing if it cannot be read, or does not end within `limit` bytes.
std::optional<std::string> read_string(pid_t pid, uint64_t address, size_t limit);

// A link of /proc/PID, such as "cwd" or "fd/3", as the process itself would spell it. Empty if unknown.
std::string read_directory(pid_t pid, std::string_view link);

// Nothing if the process cannot be asked, as when it has ended. Empty if the path is too long to be told.
std::optional<std::string> read_cwd(pid_t pid);

// In the version 2 hierarchy. Empty if unknown.
std::string read_cgroup(pid_t pid);

// With no argv if the process has ended, or is in the middle of another exec.
Executed read_program(pid_t pid, const ProcStat& stat, const CaptureOptions& options);

// For a process that is not stopped. Nothing if an exec overlapped the reading, whose parts may then be of
// two programs.
std::optional<Executed> read_steady_program(pid_t pid, const ProcStat& stat, const CaptureOptions& options);

}  // namespace ktrace::capture
