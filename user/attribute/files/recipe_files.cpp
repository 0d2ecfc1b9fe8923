#include "attribute/files/recipe_files.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/hash.h"
#include "base/text.h"

namespace ktrace::attribute {
namespace {

// Keeps the last version of each path. The order of hashes is the same in every run.
void drop_repeats(std::vector<SharedFile>& files) {
  std::vector<std::pair<uint64_t, size_t>> keys;
  keys.reserve(files.size());
  for (const SharedFile& file : files) keys.emplace_back(hash_bytes(file->path), keys.size());
  std::ranges::sort(keys);
  std::vector<SharedFile> distinct;
  distinct.reserve(files.size());
  for (size_t at = 0; at < keys.size(); ++at) {
    if (at + 1 == keys.size() || keys[at + 1].first != keys[at].first)
      distinct.push_back(std::move(files[keys[at].second]));
  }
  files = std::move(distinct);
}

}  // namespace

void RecipeFiles::add(const FilesUsed::Use& use, const std::string& tool) {
  using enum FilesUsed::How;
  if (use.how == written) {
    // Its size is not known until it has been written.
    Name& name = names_[use.file->path];
    // An archiver reads its archive to add to it, and not to compare.
    const bool archiver = has_word("ar ranlib", tool.substr(tool.rfind('-') + 1));
    const Nanos opened = archiver ? Nanos() : name.file ? name.opened : use.file->modified;
    name = {share({use.file->path, std::nullopt, use.file->inode}), false, opened};
  } else if (use.how == read || use.how == executed) {
    if (is_own(*use.file)) return;
    (use.how == read ? read_ : executed_).push_back(use.file);
    limit_repeats();
  } else {
    FileUse::Faults& faults = faults_[{tool, use.file.get()}];
    if (!faults.mapping) faults = {tool, use.file};
    (use.how == faulted ? faults.samples : faults.timed) += use.times;
    faults.timed_cpu += use.cpu;
  }
}

void RecipeFiles::limit_repeats() {
  constexpr size_t kFewFiles = 1024;
  if (read_.size() + executed_.size() < 2 * distinct_reads_ + kFewFiles) return;
  drop_repeats(read_);
  drop_repeats(executed_);
  distinct_reads_ = read_.size() + executed_.size();
}

void RecipeFiles::merge(RecipeFiles&& other) {
  std::ranges::move(other.take_inputs(other.read_), std::back_inserter(read_));
  std::ranges::move(other.take_inputs(other.executed_), std::back_inserter(executed_));
  limit_repeats();
  for (const auto& [key, more] : other.faults_) {
    const auto [known, added] = faults_.try_emplace(key, more);
    if (added) continue;
    known->second.samples += more.samples;
    known->second.timed += more.timed;
    known->second.timed_cpu += more.timed_cpu;
  }
}

std::vector<std::string> RecipeFiles::outputs() const {
  std::vector<std::string> paths;
  for (const auto& [path, name] : names_) {
    if (name.file && !name.is_directory) paths.push_back(path);
  }
  return paths;
}

void RecipeFiles::create(std::string path, bool is_directory, uint64_t inode) {
  SharedFile file = share({path, std::nullopt, inode});
  names_[std::move(path)] = {std::move(file), is_directory};
}

void RecipeFiles::remove(const std::string& path) {
  if (const auto name = names_.find(path); name != names_.end()) name->second.file = nullptr;
}

void RecipeFiles::rename(const std::string& from, const std::string& to) {
  const auto take = [](Name& name) {
    return Name{std::exchange(name.file, nullptr), name.is_directory, name.opened};
  };
  const auto known = names_.find(from);
  const Name moved = known != names_.end() ? take(known->second) : Name();
  std::vector<Name> below;
  const std::string folder = from + "/";
  for (auto each = names_.lower_bound(folder); each != names_.end() && each->first.starts_with(folder);
       ++each) {
    if (each->second.file) below.push_back(take(each->second));
  }
  create(to, moved.is_directory || !below.empty(), moved.file ? moved.file->inode : 0);
  names_[to].opened = moved.opened;
  for (const auto& [file, is_directory, opened] : below)
    create(to + file->path.substr(from.size()), is_directory, file->inode);
}

bool RecipeFiles::has_made(std::string_view path) const {
  const auto name = names_.find(path);
  return name != names_.end() && name->second.file;
}

bool RecipeFiles::is_own(const File& read) {
  const auto name = names_.find(read.path);
  if (name == names_.end()) return false;
  compared_ |= name->second.file && read.modified < name->second.opened;
  return true;
}

std::vector<SharedFile> RecipeFiles::take_inputs(std::vector<SharedFile>& files) {
  drop_repeats(files);
  std::erase_if(files, [this](const SharedFile& file) { return is_own(*file); });
  return std::move(files);
}

void RecipeFiles::move_to(FileUse& use) {
  use.read = take_inputs(read_);
  use.executed = take_inputs(executed_);
  use.compared = compared_;
  for (const auto& [path, name] : names_) {
    if (name.file && !name.is_directory) use.written.push_back(name.file);
  }
  for (auto& [key, faults] : faults_) use.faults.push_back(std::move(faults));
  std::ranges::sort(use.faults, {},
                    [](const FileUse::Faults& each) { return std::tie(each.tool, each.mapping->path); });
}

}  // namespace ktrace::attribute
