#include "base/path.h"

#include <algorithm>

namespace ktrace::inline base {
namespace {

void descend(std::string& place, std::string_view path) {
  while (!path.empty()) {
    const std::string_view step = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(step.size() + 1, path.size()));
    if (step == "..") {
      if (!place.empty()) place.resize(place.rfind('/'));
    } else if (!step.empty() && step != ".") {
      place += '/';
      place += step;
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
  std::string place;
  if (!path.starts_with('/')) descend(place, cwd);
  descend(place, path);
  return place.empty() ? "/" : place;
}

std::string_view path_below(std::string_view base, std::string_view path) {
  if (path == base) return ".";
  const bool below = base.size() > 1 && path.starts_with(base) && path[base.size()] == '/';
  return below ? path.substr(base.size() + 1) : path;
}

}  // namespace ktrace::inline base
