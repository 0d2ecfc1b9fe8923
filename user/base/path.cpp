#include "base/path.h"

#include <algorithm>

namespace ktrace::inline base {
namespace {

void append_components(std::string& resolved, std::string_view path) {
  while (!path.empty()) {
    const std::string_view component = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(component.size() + 1, path.size()));
    if (component == "..") {
      if (!resolved.empty()) resolved.resize(resolved.rfind('/'));
    } else if (!component.empty() && component != ".") {
      resolved += '/';
      resolved += component;
    }
  }
}

}  // namespace

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view dir_name(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "." : path.substr(0, std::max<size_t>(slash, 1));
}

std::string absolute_path(std::string_view cwd, std::string_view path) {
  std::string resolved;
  if (!path.starts_with('/')) append_components(resolved, cwd);
  append_components(resolved, path);
  return resolved.empty() ? "/" : resolved;
}

std::string_view path_below(std::string_view base, std::string_view path) {
  if (path == base) return ".";
  const bool below = base.size() > 1 && path.starts_with(base) && path[base.size()] == '/';
  return below ? path.substr(base.size() + 1) : path;
}

}  // namespace ktrace::inline base
