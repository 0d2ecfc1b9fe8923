#include "replay/copy.h"

#include <cctype>
#include <climits>
#include <cmath>

#include "base/hash.h"
#include "base/text.h"

namespace ktrace::replay {
namespace {

constexpr std::string_view kPrefixStart = "/copy-";

bool is_in_file_name(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 ||
         std::string_view("._-+~*").find(character) != std::string_view::npos;
}

// True of "", "PATH=" and "cc -I", but not of "src" or "/var".
bool may_precede_path(std::string_view text) {
  size_t start = text.size();
  while (start > 0 && (is_in_file_name(text[start - 1]) || text[start - 1] == '/')) --start;
  const std::string_view word = text.substr(start);
  return word.empty() || (word.size() == 2 && word[0] == '-') ||
         has_word("-isystem -iquote -idirafter -include -MF -MT", word);
}

}  // namespace

Copy::Copy(const StreamHeader& header, int64_t number)
    : header_(header),
      key_offset_(static_cast<ProcessKey>(number) * header.processes),
      path_prefix_(std::string(kPrefixStart) + std::to_string(number)) {}

void Copy::rewrite(Event& event) const {
  if (key_offset_ == 0) return;
  event.process += key_offset_;
  event.pid = static_cast<int>((static_cast<ProcessKey>(header_.highest_pid) + event.process) % INT_MAX);
  if (auto* forked = std::get_if<Forked>(&event.what); forked && forked->parent != 0)
    forked->parent += key_offset_;
  const auto move = [this](std::string& text) { move_paths(text); };
  for_each_text(event, moved_steps_, move, move);
}

void Copy::vary(Event& event) const {
  auto* used = std::get_if<UsageDelta>(&event.what);
  for (size_t index = 0; used != nullptr && index < kCounterNames.size(); ++index) {
    const auto counter = static_cast<Counter>(index);
    const uint64_t hash = hash_number(key_offset_ * kCounterNames.size() + index);
    const double factor = 0.5 + static_cast<double>(hash) / static_cast<double>(UINT64_MAX);
    if (const auto value = used->counters[counter])
      used->counters.set(counter, std::llround(static_cast<double>(*value) * factor));
  }
}

void Copy::move_paths(std::string& text) const {
  for (const std::string& directory : header_.own_directories) {
    for (size_t at = text.find(directory); at != std::string::npos; at = text.find(directory, at + 1)) {
      if (is_in_file_name(text[at + directory.size()]) || !may_precede_path({text.data(), at})) continue;
      text.insert(at, path_prefix_);
      at += path_prefix_.size();
    }
  }
}

std::string_view without_copy_prefix(std::string_view path) {
  return path.starts_with(kPrefixStart) ? path.substr(std::min(path.find('/', 1), path.size())) : path;
}

}  // namespace ktrace::replay
