// Looks after the closed segments of a live recorder's folder, on a thread of its own, so that no slow disk
// holds up the writing of the open one. It syncs each, has it shipped, and thins the oldest to keep within a
// size. It touches only files that are named as this host's segments are.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "model/losses.h"
#include "record/retention.h"
#include "record/shipper.h"

namespace ktrace::record {

class FolderKeeper {
 public:
  // Thinning begins past `max_bytes`. The folder may hold `slack_bytes` more while that goes on.
  FolderKeeper(std::string folder, int64_t max_bytes, int64_t slack_bytes, const std::string& on_rotate);
  ~FolderKeeper() { stop(); }
  FolderKeeper(const FolderKeeper&) = delete;
  FolderKeeper& operator=(const FolderKeeper&) = delete;

  // Takes over what earlier recorders left. Gives the bytes of that.
  int64_t start(std::string host);
  // Call before a segment's file appears, and once it is closed.
  void opening(const std::string& path);
  void closed(const std::string& path);
  // The open segment is larger by so much than it should be.
  void set_overshoot(int64_t bytes);

  // Waits until the folder is within its slack, or can be made no smaller.
  void wait_for_room();
  // Waits a limited time for the thinning that is due. After it nothing is thinned or deleted.
  void finish_thinning();
  // Waits a moment for the last segments to be folded, and syncs them.
  void stop();

  // What has been deleted unshipped since the last call, with the losses that those segments counted.
  Losses take_deletions();

  // Since the recorder began. Any thread may call these.
  [[nodiscard]] int64_t shipping_failures() const { return shipper_ ? shipper_->failures() : 0; }
  [[nodiscard]] int64_t thinned_unshipped() const { return thinned_unshipped_; }
  [[nodiscard]] Losses losses() const {
    return {{Loss::deleted_segment, deleted_segments_}, {Loss::deleted_process, deleted_processes_}};
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  [[nodiscard]] std::vector<std::string> closed_files();
  [[nodiscard]] StoredSegment describe(const std::string& path) const;
  [[nodiscard]] bool has_room() const { return !busy_ || bytes_ + overshoot_ <= max_bytes_ + slack_bytes_; }
  void wake_keeper();

  // These run on the keeper's thread.
  void work_until_stopped();
  void ship_folded_segments();
  void thin_to_fit();
  bool reduce(const StoredSegment& segment, const std::string& next, RetentionPolicy& policy);
  void count_as_lost(const std::string& path);

  const std::string folder_;
  const int64_t max_bytes_, slack_bytes_;
  std::string host_;
  std::optional<Shipper> shipper_;
  std::atomic<int64_t> deleted_segments_ = 0, deleted_processes_ = 0, thinned_unshipped_ = 0;
  bool failing_ = false;  // Owned by the keeper's thread. The last step failed, and that has been said.

  // Guarded by the mutex.
  std::mutex mutex_;
  std::condition_variable work_ready_, progress_;
  std::string open_segment_;
  std::set<std::string> awaiting_fold_;  // Closed segments that are not yet synced, and may still have a WAL.
  // No less than the closed segments take, so that the folder is listed only when it may be too large.
  int64_t bytes_ = 0, bytes_since_listing_ = 0;
  int64_t overshoot_ = 0;
  Losses deletions_;
  bool work_due_ = false, busy_ = false, may_thin_ = true, stopping_ = false;

  std::thread thread_;
};

}  // namespace ktrace::record
