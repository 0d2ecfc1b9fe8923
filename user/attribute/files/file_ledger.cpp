#include "attribute/files/file_ledger.h"

#include <algorithm>

#include "attribute/files/staleness.h"
#include "base/hash.h"
#include "base/path.h"

namespace ktrace::attribute {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestPauseBetweenLines = 200ms;
constexpr auto kLongestOpen = 10min;  // A daemon's set is passed on in pieces.
constexpr size_t kMostEntriesOfASet = 200'000, kMostEntries = 1'000'000;

bool is_fault(const FilesUsed::Use& use) { return use.how >= FilesUsed::How::faulted; }

}  // namespace

FileLedger::OpenSet& FileLedger::set_of(const FileUser& user) {
  const Image& image = user.process.image;
  const Job* job = user.command ? &user.command->job : nullptr;
  const bool has_lines = job != nullptr && user.command->by_make && job->kind == JobKind::target;
  const Key key =
      has_lines ? Key(image.package, job->parent, hash_bytes(job->name)) : Key(image.package, image.job, 0);
  auto found = sets_.find(key);
  if (found == sets_.end()) {
    found = sets_
                .emplace(key, OpenSet{.first_job = image.job,
                                      .package = image.package,
                                      .first_line = user.command,
                                      .opened = user.time})
                .first;
  }
  OpenSet& set = found->second;
  if (image.job >= set.last_job) {
    set.last_job = image.job;
    set.last_line = user.command;
  }
  set.last_used = std::max(set.last_used, user.time);
  set.other_root |= user.state.other_root;
  return set;
}

FileLedger::OpenSet& FileLedger::set_of(Id job, Id package, Nanos time) {
  const OpenSet fresh{.first_job = job, .last_job = job, .package = package, .opened = time};
  OpenSet& set = sets_.try_emplace({package, job, 0}, fresh).first->second;
  set.last_used = std::max(set.last_used, time);
  return set;
}

FileLedger::Outputs FileLedger::outputs(Id job, Id package) const {
  const auto set = sets_.find({package, job, 0});
  return set != sets_.end() ? Outputs{set->second.files.outputs(), set->second.opened} : Outputs();
}

void FileLedger::add_output(Id job, Id package, const SharedFile& file, Nanos time) {
  set_of(job, package, time).files.create(file->path, false, file->inode);
}

void FileLedger::forget(Id job, Id package, const std::string& path) {
  if (const auto set = sets_.find({package, job, 0}); set != sets_.end()) set->second.files.remove(path);
}

void FileLedger::merge(Id from, Id into, Id package) {
  auto entry = sets_.extract({package, from, 0});
  if (!entry) return;
  OpenSet& set = set_of(into, package, entry.mapped().last_used);
  set.files.merge(std::move(entry.mapped().files));
  if (set.files.entries() > kMostEntriesOfASet) close(set);
}

void FileLedger::add(OpenSet& set, const FilesUsed::Use& use, const std::string& tool) {
  set.files.add(use, tool);
  if (set.files.entries() > kMostEntriesOfASet) close(set);
}

void FileLedger::used(const FileUser& user, const FilesUsed& used) {
  constexpr size_t kMostEarlyFaults = 64;
  const Image& image = user.process.image;
  OpenSet& set = set_of(user);
  for (const FilesUsed::Use& use : used.uses) {
    if (is_fault(use) && !image.execed && user.state.early_faults.size() < kMostEarlyFaults) {
      user.state.early_faults.push_back(use);
    } else {
      add(set, use, image.tool);
    }
  }
  entries_ += used.uses.size();
  if (entries_ < kMostEntries) return;
  entries_ = 0;
  for (const auto& [key, each] : sets_) entries_ += each.files.entries();
  if (entries_ > kMostEntries / 2) publish({}, user.time, true);
}

void FileLedger::settle(const FileUser& user) {
  OpenSet& set = set_of(user);
  for (const FilesUsed::Use& use : std::exchange(user.state.early_faults, {}))
    add(set, use, user.process.image.tool);
}

std::string FileLedger::resolved(const std::string& path, bool other_root) {
  if (other_root || !host_.real_directory) return path;
  const auto [known, added] = real_directories_.try_emplace(std::string(dir_name(path)));
  if (added) known->second = host_.real_directory(known->first);
  return known->second.empty() ? path : absolute_path(known->second, base_name(path));
}

void FileLedger::name_changed(const FileUser& user, const NameChanged& changed) {
  using enum NameChanged::Change;
  const std::string& base = changed.base ? *changed.base : user.process.cwd;
  const std::string moved = std::exchange(user.state.moved, "");
  if (base.empty() && !changed.path.starts_with('/')) return;
  OpenSet& set = set_of(user);
  std::string path = absolute_path(base, changed.path);
  if (!set.files.has_made(path)) path = resolved(path, user.state.other_root);
  if (user.outer_job != 0 && (changed.change == moved_away || changed.change == removed))
    forget(user.outer_job, set.package, path);
  if (changed.change == moved_away) {
    user.state.moved = std::move(path);
  } else if (changed.change == removed) {
    set.files.remove(path);
  } else if (!moved.empty()) {
    set.files.rename(moved, path);
  } else {
    set.files.create(std::move(path), changed.change == made_directory);
  }
  if (set.files.entries() > kMostEntriesOfASet) close(set);
}

void FileLedger::close(OpenSet& set) {
  FileUse use{set.first_job, set.package};
  set.files.move_to(use);
  if (const RecipeCommand* line = set.first_line.get();
      line != nullptr && line->checks && !line->job.is_builder()) {
    const auto resolve = [&](const std::string& path) { return resolved(path, set.other_root); };
    judge_staleness(
        {*line, set.last_line && set.last_line->wait_status != 0, *line->checks, set.files, resolve}, use);
  }
  for (SharedFile& file : use.written) {
    if (host_.size && !set.other_root) file = share({file->path, host_.size(file->path), file->inode});
  }
  set.files = {};
  set.opened = set.last_used;
  sink_(std::move(use));
}

void FileLedger::publish(const LiveJobs& live, Nanos now, bool last) {
  std::vector<decltype(sets_)::iterator> ended;
  for (auto each = sets_.begin(); each != sets_.end(); ++each) {
    const OpenSet& set = each->second;
    const bool quiet = now - set.last_used > kLongestPauseBetweenLines;
    if (last || (quiet && !live.contains({set.last_job, set.package})) || now - set.opened > kLongestOpen)
      ended.push_back(each);
  }
  std::ranges::sort(ended, {},
                    [](const auto& each) { return std::pair(each->second.first_job, each->first); });
  for (const auto& each : ended) {
    close(each->second);
    sets_.erase(each);
  }
  real_directories_.clear();
  if (last) entries_ = 0;
}

void FileLedger::repeat_jobs() const {
  for (const auto& [key, set] : sets_) {
    if (set.first_line) sink_(Job(set.first_line->job));
  }
}

}  // namespace ktrace::attribute
