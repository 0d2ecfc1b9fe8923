#include "attribute/ledger.h"

#include "base/path.h"

namespace ktrace::attribute {
namespace {

constexpr size_t kMostBytes = 2 << 20;
constexpr size_t kEntryOverheadBytes = 320;
constexpr size_t kMostProgramDirs = 10'000;

}  // namespace

void Ledger::charge(Blame::Kind kind, const Image& image, std::string_view name, std::string_view origin,
                    const Blame::Sums& sums) {
  key_.assign(1, static_cast<char>(kind));
  for (const Id id : {image.job, image.package}) key_.append(reinterpret_cast<const char*>(&id), sizeof id);
  for (const std::string_view part : {std::string_view(image.tool), origin, name})
    key_.append(part).push_back('\0');
  const auto [entry, added] = entries_.try_emplace(key_);
  if (added) {
    entry->second = {kind, image.job, image.package, image.tool, std::string(name), std::string(origin), {}};
    bytes_ += 2 * key_.size() + kEntryOverheadBytes;
  }
  entry->second.sums += sums;
  if (bytes_ > kMostBytes) flush();
}

void Ledger::learn_path(std::string_view list, std::string_view cwd) {
  if (list == last_path_) return;
  // A farm's builds can each have a PATH of their own.
  if (program_dirs_.size() > kMostProgramDirs) {
    flush();
    program_dirs_ = {};
  }
  last_path_ = list;
  for (const std::string_view dir : split(list, ':')) {
    if (!dir.starts_with('/')) last_path_.clear();  // It means another place in each directory.
    if (!dir.empty()) program_dirs_.add_list(absolute_path(cwd, dir), kFromPath);
  }
}

void Ledger::flush() {
  for (auto& [key, blame] : entries_) {
    if (blame.kind != Blame::Kind::mount && blame.origin.starts_with(kPerhapsPath)) {
      const auto dir = blame.kind == Blame::Kind::dir ? std::string_view(blame.name) : dir_name(blame.name);
      const std::string_view origin = program_dirs_.exactly(dir).origin;
      blame.origin = origin.empty() ? blame.origin.substr(kPerhapsPath.size()) : std::string(origin);
    }
    sink_(std::move(blame));
  }
  entries_.clear();
  bytes_ = 0;
}

}  // namespace ktrace::attribute
