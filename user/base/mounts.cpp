#include "base/mounts.h"

#include <sys/sysmacros.h>

#include <algorithm>
#include <charconv>

#include "base/files.h"
#include "base/path.h"
#include "base/text.h"

namespace ktrace::inline base {
namespace {

// The kernel writes a space, a tab, a newline and a backslash as a backslash and three octal digits.
std::string without_escapes(std::string_view field) {
  std::string text;
  while (!field.empty()) {
    unsigned char code = 0;
    const bool escaped = field.size() >= 4 && field[0] == '\\' &&
                         std::from_chars(field.data() + 1, field.data() + 4, code, 8).ptr == field.data() + 4;
    text += escaped ? static_cast<char>(code) : field[0];
    field.remove_prefix(escaped ? 4 : 1);
  }
  return text;
}

}  // namespace

// Each line is ID PARENT MAJOR:MINOR ROOT POINT OPTIONS [TAG...] - TYPE SOURCE OPTIONS.
std::vector<Mount> parse_mounts(std::string_view table) {
  std::vector<Mount> mounts;
  for (const std::string_view line : split(table, '\n')) {
    const size_t dash = std::min(line.find(" - "), line.size());
    const auto before = split(line.substr(0, dash), ' '), after = split(line.substr(dash), ' ');
    const auto numbers = split(before.size() > 4 ? before[2] : "", ':');
    if (numbers.size() != 2 || after.size() < 4) continue;
    const auto number = [&](size_t at) {
      return static_cast<unsigned>(parse_number(numbers[at]).value_or(0));
    };
    mounts.push_back({makedev(number(0), number(1)), without_escapes(before[3]), without_escapes(before[4]),
                      without_escapes(after[2]), std::string(after.back())});
  }
  return mounts;
}

std::vector<Mount> read_mounts() {
  return parse_mounts(read_file("/proc/self/mountinfo", SIZE_MAX).value_or(""));
}

std::pair<std::string, std::string> Mounts::find(const std::string& path) {
  if (types_.empty()) {
    types_["/"] = "";
    for (const Mount& mount : read_mounts()) types_[mount.point] = mount.type;
  }
  for (std::string_view dir = path; dir.size() > 1 && dir.starts_with('/'); dir = dir_name(dir)) {
    if (const auto found = types_.find(dir); found != types_.end()) return *found;
  }
  return {"/", types_["/"]};
}

}  // namespace ktrace::inline base
