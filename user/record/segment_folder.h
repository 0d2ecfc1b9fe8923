// The folder of a live recorder. It writes each segment to a file of its own, has the closed ones shipped,
// and deletes some to keep within its size: those that have been shipped first, and the oldest first. It
// touches only files that are named as this host's segments are.
#pragma once

#include <atomic>

#include "record/destination.h"
#include "record/shipper.h"
#include "store/writer.h"

namespace ktrace::record {

struct FolderOptions {
  std::string path;
  int64_t segment_bytes = 64 << 20;
  int64_t total_bytes = int64_t{4} << 30;
  std::string on_rotate{};
};

class SegmentFolder : public Destination {
 public:
  // Makes the folder. Throws if another recorder is using it.
  explicit SegmentFolder(const FolderOptions& options);

  void open(const Run& run) override { write({}, run); }
  void write(std::span<const Fact> facts, const Run& run) override;
  void close() override;

  // Any thread may call these three. All other state belongs to the spool's writer thread.
  [[nodiscard]] bool is_full(int64_t segment) const override { return full_segment_ == segment; }
  [[nodiscard]] int64_t unshipped() const { return shipper_ ? shipper_->failures() : 0; }
  // What has been deleted before it was shipped, since the recorder began.
  [[nodiscard]] Losses losses() const {
    return {{Loss::deleted_segment, deleted_segments_}, {Loss::deleted_process, deleted_processes_}};
  }

 private:
  void lock_folder(const std::string& path_as_typed);
  void warn_of_small_disk() const;
  void open_segment(const Run& run);
  void close_segment();
  void ship_closed_segments();
  void delete_to_fit();
  void count_as_lost(const std::string& path);
  [[nodiscard]] std::vector<std::string> own_segments() const;

  std::string path_, prefix_;
  int64_t max_segment_bytes_, max_wal_bytes_, max_closed_bytes_;
  Fd lock_;
  std::optional<store::Writer> writer_;
  std::string current_;
  int64_t number_ = 0;
  std::vector<std::string> awaiting_fold_;  // Closed segments that may still have a WAL.
  std::atomic<int64_t> full_segment_ = 0;
  std::atomic<int64_t> deleted_segments_ = 0, deleted_processes_ = 0;
  Losses deletions_in_segment_;  // To be stored with the current segment's losses.
  std::optional<Shipper> shipper_;
};

// True if a recorder is writing there now.
bool is_being_recorded(const std::string& folder);

}  // namespace ktrace::record
