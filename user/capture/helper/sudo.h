// A helper that sudo starts. It leaves sudo's session at once, so sudo has ended, and has given the terminal
// back, before the build begins. The two meet on a socket, since sudo closes descriptors and may log others.
#pragma once

#include <string>

#include "base/handle.h"

namespace ktrace::capture {

// The subcommand that sudo runs, with the socket's name.
inline constexpr const char* kLoaderCommand = "loader";

// Gives a connection to a new helper that runs as root. Throws if sudo fails.
Fd elevate_helper();

// What that subcommand does. It returns once the helper is on its own.
void become_loader(const std::string& name);

}  // namespace ktrace::capture
