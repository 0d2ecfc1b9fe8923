// Reads a piece of a file as a traced process sees it, also inside a sandbox.
#pragma once

#include "attribute/attributor.h"

namespace ktrace::record {

// Any user can make a live recorder call this. So it follows no link, reads only a regular file up to its
// size, waits for no lease, and holds nothing open that would keep a filesystem busy.
std::optional<attribute::FilePiece> read_build_file(const attribute::Viewpoint& viewpoint,
                                                    const std::string& path, size_t from, size_t limit);

}  // namespace ktrace::record
