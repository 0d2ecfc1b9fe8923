// Starts a helper process as root through sudo. The helper leaves sudo's session at once, so sudo has exited,
// and has released the terminal, before the build begins. The helper connects back over a socket, since sudo
// closes extra descriptors and may log the standard ones.
#pragma once

#include <string>

#include "base/handle.h"

namespace ktrace::capture {

// The subcommand that sudo runs, with the socket's name.
inline constexpr const char* kLoaderCommand = "loader";

// Returns a connection to a new helper that runs as root. Throws if sudo fails.
Fd elevate_helper();

// The body of that subcommand. Forks the helper, and returns.
void become_loader(const std::string& name);

}  // namespace ktrace::capture
