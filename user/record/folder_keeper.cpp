#include "record/folder_keeper.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/safe_paths.h"
#include "model/totals.h"
#include "store/reader.h"
#include "store/recording_file.h"
#include "store/segment_names.h"
#include "store/thinning.h"

namespace ktrace::record {
namespace {

using namespace std::chrono_literals;

// A summary is often smaller than the block that it takes up.
int64_t bytes_on_disk(const std::string& path) {
  constexpr int64_t kBlockBytes = 4096;
  return (store::recording_bytes(path) + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
}

bool is_unreadable_for_good(const Error& error) {
  return error.kind() == ErrorKind::damaged_recording || error.kind() == ErrorKind::not_a_recording ||
         error.kind() == ErrorKind::newer_format;
}

// The whole segment that comes straight after this one, among `paths`, which are in order. Or else "".
std::string next_whole_segment(const std::vector<std::string>& paths, const std::string& path) {
  const store::SegmentName name = store::parse_segment_name(path).value();
  for (auto each = std::ranges::upper_bound(paths, path); each != paths.end(); ++each) {
    const store::SegmentName next = store::parse_segment_name(*each).value();
    if (next.series != name.series || next.number > name.number + 1) break;
    if (next.number == name.number + 1 && next.tier == Tier::processes) return *each;
  }
  return "";
}

}  // namespace

FolderKeeper::FolderKeeper(std::string folder, int64_t max_bytes, int64_t slack_bytes,
                           const std::string& on_rotate)
    : folder_(std::move(folder)), max_bytes_(max_bytes), slack_bytes_(slack_bytes) {
  if (!on_rotate.empty()) shipper_.emplace(on_rotate);
  thread_ = std::thread(&FolderKeeper::work_until_stopped, this);
}

std::vector<std::string> FolderKeeper::closed_files() {
  namespace fs = std::filesystem;
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder_, error), end; !error && entry != end; entry.increment(error)) {
    std::error_code ignored;
    const auto name = store::parse_segment_name(entry->path().native());
    if (name && name->host == host_ && !entry->is_symlink(ignored) && entry->is_regular_file(ignored))
      paths.push_back(entry->path());
  }
  std::ranges::sort(paths);
  const Lock lock(mutex_);
  std::erase(paths, open_segment_);
  return paths;
}

StoredSegment FolderKeeper::describe(const std::string& path) const {
  return {path, store::tier_by_extension(path).value(), bytes_on_disk(path), shipper_ && is_unshipped(path)};
}

// An earlier recorder may have left segments with a WAL, or unshipped.
int64_t FolderKeeper::start(std::string host) {
  host_ = std::move(host);
  std::set<std::string> unfolded;
  int64_t bytes = 0;
  for (const std::string& path : closed_files()) {
    bytes += bytes_on_disk(path);
    if (store::has_wal(path)) {
      unfolded.insert(path);
    } else if (shipper_) {
      shipper_->ship(path);
    }
  }
  const Lock lock(mutex_);
  awaiting_fold_ = std::move(unfolded);
  bytes_ = bytes;
  wake_keeper();
  return bytes;
}

void FolderKeeper::wake_keeper() {
  work_due_ = busy_ = true;
  work_ready_.notify_one();
}

void FolderKeeper::opening(const std::string& path) {
  const Lock lock(mutex_);
  open_segment_ = path;
}

void FolderKeeper::closed(const std::string& path) {
  const int64_t bytes = bytes_on_disk(path);
  const Lock lock(mutex_);
  open_segment_.clear();
  awaiting_fold_.insert(path);
  bytes_ += bytes;
  bytes_since_listing_ += bytes;
  overshoot_ = 0;
  wake_keeper();
}

void FolderKeeper::set_overshoot(int64_t bytes) {
  const Lock lock(mutex_);
  overshoot_ = bytes;
  wake_keeper();
}

void FolderKeeper::wait_for_room() {
  Lock lock(mutex_);
  progress_.wait(lock, [this] { return has_room(); });
}

void FolderKeeper::finish_thinning() {
  Lock lock(mutex_);
  progress_.wait_for(lock, 30s, [this] { return !busy_; });
  may_thin_ = false;
  progress_.wait(lock, [this] { return !busy_; });
}

void FolderKeeper::stop() {
  if (!thread_.joinable()) return;
  {
    const Lock lock(mutex_);
    may_thin_ = false;
    stopping_ = true;
    wake_keeper();
  }
  thread_.join();
}

Losses FolderKeeper::take_deletions() {
  const Lock lock(mutex_);
  return std::exchange(deletions_, {});
}

void FolderKeeper::work_until_stopped() {
  Lock lock(mutex_);
  for (Nanos deadline = Nanos::max();
       !stopping_ || (!awaiting_fold_.empty() && monotonic_now() < deadline);) {
    if (awaiting_fold_.empty()) {
      work_ready_.wait(lock, [this] { return work_due_; });
    } else {
      work_ready_.wait_for(lock, stopping_ ? 20ms : 500ms, [this] { return work_due_; });
    }
    if (stopping_) deadline = std::min(deadline, monotonic_now() + 2s);
    const bool thins = std::exchange(work_due_, false) && may_thin_ && bytes_ + overshoot_ > max_bytes_;
    lock.unlock();
    ship_folded_segments();
    if (thins) thin_to_fit();
    lock.lock();
    busy_ = work_due_;
    progress_.notify_all();
  }
  for (const std::string& path : awaiting_fold_)
    say(path + " still needs the -wal file beside it; the next ktrace live here folds that in, and ships it");
}

// A report that has a segment open keeps its WAL from being folded in. Such a segment is incomplete by
// itself, so it is not shipped yet.
void FolderKeeper::ship_folded_segments() {
  Lock lock(mutex_);
  const std::set<std::string> paths = awaiting_fold_;
  lock.unlock();
  for (const std::string& path : paths) {
    const bool folded = store::fold_wal(path);
    try {
      for (const std::string& each : {path + "-wal", path, folder_}) store::sync_to_disk(each);
    } catch (const Error& error) {
      say(error);
    }
    if (!folded) continue;
    if (shipper_) shipper_->ship(path);
    const Lock erasing(mutex_);
    awaiting_fold_.erase(path);
  }
}

// It goes a little below the limit, so that a folder of many small segments is not listed for each new one.
void FolderKeeper::thin_to_fit() {
  Lock lock(mutex_);
  RetentionPolicy policy(max_bytes_ - max_bytes_ / 64 - overshoot_);
  bytes_since_listing_ = 0;
  lock.unlock();
  const std::vector<std::string> paths = closed_files();
  for (const std::string& path : paths) policy.add(describe(path));
  for (bool going_on = true;;) {
    lock.lock();
    bytes_ = policy.bytes() + bytes_since_listing_;
    going_on &= may_thin_;
    const bool has_new_segments = work_due_;
    progress_.notify_all();
    lock.unlock();
    const auto segment = going_on ? policy.take_next() : std::nullopt;
    if (!segment) return;
    if (has_new_segments) ship_folded_segments();
    going_on = reduce(*segment, next_whole_segment(paths, segment->path), policy);
  }
}

// False if there is no use in going on. A build most often causes a full disk, so that is no reason to delete
// what has been recorded.
bool FolderKeeper::reduce(const StoredSegment& segment, const std::string& next, RetentionPolicy& policy) {
  const std::string& path = segment.path;
  const bool unshipped = shipper_ && shipper_->withdraw(path);
  if (shipper_ && !unshipped && is_unshipped(path)) {  // The command is shipping it now.
    policy.add_untouchable(segment);
    return true;
  }
  try {
    refuse_untrusted_links(folder_);
    if (segment.tier != Tier::packages) {
      const bool whole = segment.tier == Tier::processes;
      const std::string summary =
          store::thin({path, whole ? Tier::recipes : Tier::packages, folder_ + "/." + host_ + "-thinned",
                       whole ? next : "", unshipped});
      if (unshipped && whole) {
        ++thinned_unshipped_;
        say(path + " had to be thinned before it was shipped, to keep within --max-total");
      }
      policy.add(describe(summary));
      if (unshipped) shipper_->ship(summary);
      failing_ = false;
      return true;
    }
  } catch (const Error& error) {
    if (access(path.c_str(), F_OK) != 0) return true;
    if (!is_unreadable_for_good(error)) {
      if (!std::exchange(failing_, true))
        say(Error(error.what(), "the folder may pass --max-total meanwhile"));
      policy.add_untouchable(segment);
      if (unshipped) shipper_->ship(path);
      return false;
    }
    say(std::string("a segment cannot be thinned, so it is deleted: ") + error.what());
  }
  if (unshipped) count_as_lost(path);
  store::remove_recording(path);
  return true;
}

// The segment may be the only record of earlier losses, so those are handed on with its own.
void FolderKeeper::count_as_lost(const std::string& path) {
  shipper_->fail(path, "the segment had to be deleted first, to keep within --max-total");
  Losses lost = {{Loss::deleted_segment, 1}};
  Totals totals;
  try {
    const auto segment = store::open_reader(path, Tier::packages);
    for (const auto& [loss, events] : segment->run().lost) {
      if (loss == Loss::deleted_segment) lost[loss] += events;
      if (is_uncounted_process(loss)) lost[Loss::deleted_process] += events;
    }
    segment->for_each_image(store::ImageParts::sums, [&](const Image& image) {
      totals.add(image, {}, {});
      return true;
    });
  } catch (const Error& error) {
    say(std::string("the processes of a deleted segment could not all be counted: ") + error.what());
  }
  lost[Loss::deleted_process] += totals.processes;
  ++deleted_segments_;
  deleted_processes_ += totals.processes;
  const Lock lock(mutex_);
  for (const auto& [loss, events] : lost) deletions_[loss] += events;
}

}  // namespace ktrace::record
