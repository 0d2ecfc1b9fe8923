#include "attribute/outputs/main_output.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "base/path.h"
#include "base/text.h"

namespace ktrace::attribute {
namespace {

using OutputPaths = std::vector<std::string_view>;

constexpr std::string_view kBookkeepingExtensions = ".lock .lck .pid .gcda .profraw";
constexpr std::string_view kSideExtensions = ".d .dep .dwo .err .gcno .log .map .su .tmp .tsbuildinfo";
// Of files with one stem, these only describe the other.
constexpr std::string_view kCompanionExtensions = ".h .hh .hpp .hxx .output .aux .toc .mod .ts";

std::string_view extension_of(std::string_view path) {
  const std::string_view name = base_name(path);
  return name.substr(std::min(name.rfind('.'), name.size()));
}

// The folder, and the name up to its first dot. Java names an inner class Outer$Inner.class.
std::string_view path_to_stem(std::string_view path) {
  return path.substr(0, path.find_first_of(".$", path.size() - base_name(path).size() + 1));
}

bool lies_in(std::string_view folder, std::string_view path) {
  return folder == "/" ||
         (path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/'));
}

std::string_view folder_holding(std::string_view folder, std::string_view path) {
  while (folder.size() > 1 && !lies_in(folder, path)) folder = dir_name(folder);
  return folder;
}

// Caches and records that a tool keeps for itself. The build itself may well lie in a hidden folder.
bool is_tools_own(std::string_view path, std::string_view cwd) {
  const std::string_view shared = folder_holding(cwd, path);
  const std::string_view rest = path.substr(shared.size() > 1 ? shared.size() : 0);
  const auto is_private = [](std::string_view part) {
    return part.starts_with('.') || part == "__pycache__" || part.starts_with("hsperfdata_");
  };
  const bool system =
      shared.size() <= 1 && (lies_in("/dev", path) || lies_in("/run", path) || lies_in("/var/cache", path));
  return system || std::ranges::any_of(split(rest, '/'), is_private) ||
         has_word(kBookkeepingExtensions, extension_of(path));
}

bool is_side_file(std::string_view path, std::string_view cwd) {
  const auto is_temporary_in = [&](std::string_view folder) {
    return lies_in(folder, path) && folder_holding(cwd, path).size() <= folder.size() && cwd != folder;
  };
  return has_word(kSideExtensions, extension_of(path)) || is_temporary_in("/tmp") ||
         is_temporary_in("/var/tmp");
}

MainOutput main_output_of(const OutputPaths& paths, std::string_view cwd) {
  using enum MainOutput::Kind;
  constexpr size_t kMostOfOneStem = 16;
  if (paths.empty()) return {};
  const auto has_first_stem = [&](std::string_view each) {
    return path_to_stem(each) == path_to_stem(paths[0]);
  };
  if (paths.size() <= kMostOfOneStem && std::ranges::all_of(paths, has_first_stem)) {
    const auto rank = [](std::string_view each) {
      return std::tuple(has_word(kCompanionExtensions, extension_of(each)), each.size(), each);
    };
    const std::string_view first = *std::ranges::min_element(paths, {}, rank);
    // The pieces that split makes, part.00 to part.09, have no first among them.
    const auto is_numbered = [](std::string_view each) {
      return extension_of(each).size() > 1 && parse_number(extension_of(each).substr(1));
    };
    if (paths.size() == 1 || !is_numbered(first)) return {path, std::string(first)};
  }
  std::string_view folder = dir_name(paths[0]);
  for (const std::string_view each : paths) folder = folder_holding(folder, each);
  if (lies_in(folder, cwd) || has_word("/tmp /var/tmp", folder)) return {scattered};
  return {path, std::string(folder)};
}

}  // namespace

MainOutput main_output(std::span<const std::string> written, std::string_view redirected,
                       std::string_view cwd) {
  OutputPaths main, side;
  for (const std::string& path : written) {
    if (!is_tools_own(path, cwd)) (is_side_file(path, cwd) ? side : main).push_back(path);
  }
  // `gen >out` makes `out`, but `gen -o /tmp/out >log` does not make a log.
  if (main.empty() && !redirected.empty() && !is_tools_own(redirected, cwd) &&
      (side.empty() || !is_side_file(redirected, cwd)))
    main.push_back(redirected);
  return main_output_of(main.empty() ? side : main, cwd);
}

}  // namespace ktrace::attribute
