// Keeps root from writing where another user's symbolic link points. fs.protected_symlinks does that only in
// folders such as /tmp, and only where it is set. For any other user, these follow each link as usual.
#pragma once

#include <string>

#include "base/handle.h"

namespace ktrace::inline base {

// Throws if such a link lies anywhere on the way. The path need not exist.
void refuse_untrusted_links(const std::string& path);

// As mkdir -p, but throws as that does, and ignores any other failure.
void make_folders_safely(const std::string& path, mode_t mode = 0777);

// Creates or empties a file, with no moment in which a link could be slipped in. Throws as the others do; on
// any other failure, errno says why. A file that was there loses the permissions that `mode` lacks.
Fd open_for_output(const std::string& path, mode_t mode);

}  // namespace ktrace::inline base
