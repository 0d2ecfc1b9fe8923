// Reads which files a stopped thread has used. The rules are those of bpf/files.h.
#pragma once

#include <sys/types.h>

#include <string_view>

#include "capture/ptrace/tracee.h"

namespace ktrace::capture {

// The file behind a link of /proc/PID, such as "exe" or "fd/3". Null unless it is a regular file with a name.
SharedFile read_open_file(pid_t pid, std::string_view link);

// Adds the inodes of the input and output of a program that has just started.
void read_standard_streams(pid_t pid, Executed& executed);

// Adds the answer to a stat that has just returned `result`.
void read_check(const Tracee& tracee, const Syscall& call, int64_t result, FileTouched& checked);

}  // namespace ktrace::capture
