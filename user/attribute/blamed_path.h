// The name under which a lookup's path or directory is blamed.
#pragma once

#include <string>
#include <string_view>

namespace ktrace::attribute {

// Absolute, or "(unknown)" if it is relative and `base` is empty.
std::string blamed_path(std::string_view base, std::string_view path);

}  // namespace ktrace::attribute
