// Recognises the random parts of the names of temporary files.
#pragma once

#include <string>

namespace ktrace::analyze {

// Puts a * in the place of each random part.
void mask_temporary_names(std::string& path);

}  // namespace ktrace::analyze
