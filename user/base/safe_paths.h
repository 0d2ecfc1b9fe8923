// Keeps root from writing through another user's symbolic link. fs.protected_symlinks does that only in
// folders such as /tmp, and only where it is set. For any user but root, these functions follow links as
// usual.
#pragma once

#include <string>

#include "base/handle.h"

namespace ktrace::inline base {

// Throws if any component of `path` is such a link. The path need not exist.
void refuse_untrusted_links(const std::string& path);

// Like mkdir -p. Throws at an untrusted link, and ignores any other failure.
void make_folders_safely(const std::string& path, mode_t mode = 0777);

// Creates or truncates a file, with no race in which a link could be swapped in. Throws at an untrusted link;
// on any other failure, errno says why. An existing file loses the permissions that `mode` lacks.
Fd open_for_output(const std::string& path, mode_t mode);

}  // namespace ktrace::inline base
