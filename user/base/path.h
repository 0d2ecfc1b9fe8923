// Lexical operations on paths. Nothing here touches a filesystem, so paths of another mount namespace work
// too.
#pragma once

#include <string>
#include <string_view>

namespace ktrace::inline base {

std::string_view base_name(std::string_view path);
std::string_view dir_name(std::string_view path);

// Joins `path` to `cwd` unless it is absolute, and drops ".", ".." and doubled slashes.
std::string absolute_path(std::string_view cwd, std::string_view path);

// `path` relative to `base` if it lies below `base` ("." if they are equal), and otherwise unchanged.
std::string_view path_below(std::string_view base, std::string_view path);

}  // namespace ktrace::inline base
