// Paths as text. Nothing here touches a filesystem, so it also serves another mount namespace's paths.
#pragma once

#include <string>
#include <string_view>

namespace ktrace::inline base {

std::string_view base_name(std::string_view path);
std::string_view dir_name(std::string_view path);

// Joins `path` to `cwd` unless it is absolute, and drops ".", ".." and doubled slashes.
std::string absolute_path(std::string_view cwd, std::string_view path);

// `path` from `base` if it lies below it ("." if they are equal), else unchanged.
std::string_view path_below(std::string_view base, std::string_view path);

}  // namespace ktrace::inline base
