// Reads a build's own files, such as ninja's manifest, as its processes see them, also inside a sandbox.
//
// Any user can make a live recorder read a file. So a read follows no link, takes only a regular file up to
// its size, waits for no lease, and holds nothing open that would keep a filesystem busy.
#pragma once

#include <optional>

#include "attribute/build_files.h"
#include "base/identity.h"

namespace ktrace::record {

// Reads no @file: any user could have ktrace open what they cannot, or wait for ever.
attribute::BuildFiles build_files_of_any_user();

// Reads with that user's rights, and reads @files too.
attribute::BuildFiles build_files_as(const std::optional<Identity>& identity);

}  // namespace ktrace::record
