// The folder of a live recorder. It writes each segment to a file of its own, and hands the closed ones to a
// FolderKeeper.
#pragma once

#include <atomic>

#include "record/destination.h"
#include "record/folder_keeper.h"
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

  // Any thread may call these two. All other state belongs to the spool's writer thread.
  [[nodiscard]] bool is_full(int64_t segment) const override { return full_segment_ == segment; }
  [[nodiscard]] const FolderKeeper& keeper() const { return keeper_; }

 private:
  void lock_folder(const std::string& path_as_typed);
  void warn_of_small_disk(int64_t bytes_of_segments) const;
  void open_segment(const Run& run);
  void close_segment();

  std::string path_;
  std::optional<std::string> host_;  // As file names spell it.
  int64_t max_segment_bytes_, max_wal_bytes_, max_closed_bytes_;
  Fd lock_;
  std::optional<store::Writer> writer_;
  std::string current_;
  int64_t number_ = 0;
  std::atomic<int64_t> full_segment_ = 0;
  Losses deletions_in_segment_;  // To be stored with the current segment's losses.
  FolderKeeper keeper_;
};

// True if a recorder is writing there now.
bool is_being_recorded(const std::string& folder);

}  // namespace ktrace::record
