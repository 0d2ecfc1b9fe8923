#include "record/segment_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "base/safe_paths.h"
#include "base/units.h"
#include "store/recording_file.h"
#include "store/segment_names.h"

namespace ktrace::record {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFix = "give -o a folder that you can write to";
constexpr int64_t kMaxWalBytes = 4 << 20;
constexpr int64_t kBurstBytes = 3 << 20;  // What one write can add, to the file and to its WAL.

Fd open_folder(const std::string& path) { return Fd(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)); }

}  // namespace

bool is_being_recorded(const std::string& folder) {
  const Fd lock = open_folder(folder);
  return lock && flock(lock.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

SegmentFolder::SegmentFolder(const FolderOptions& options)
    : path_(fs::absolute(options.path)),
      max_segment_bytes_(std::min(options.segment_bytes, options.total_bytes / 8)),
      max_wal_bytes_(std::min(kMaxWalBytes, max_segment_bytes_ / 2)),
      max_closed_bytes_(options.total_bytes - max_segment_bytes_ - max_wal_bytes_ - kBurstBytes),
      keeper_(path_, max_closed_bytes_ - max_segment_bytes_, max_segment_bytes_, options.on_rotate) {
  lock_folder(options.path);
}

void SegmentFolder::lock_folder(const std::string& path_as_typed) {
  make_folders_safely((fs::path(path_) / "").parent_path().parent_path());
  refuse_untrusted_links(path_);
  if (mkdir(path_.c_str(), 0700) != 0 && errno != EEXIST)
    throw system_error("cannot create " + path_as_typed, errno, kFix);
  Fd lock = open_folder(path_);
  if (!lock) throw system_error("cannot record in " + path_as_typed, errno, kFix);
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw Error("another ktrace is recording in " + path_as_typed,
                "stop that one, or give -o another folder");
  lock_ = std::move(lock);
}

void SegmentFolder::warn_of_small_disk(int64_t bytes_of_segments) const {
  std::error_code error;
  const int64_t room = static_cast<int64_t>(fs::space(path_, error).available) + bytes_of_segments;
  if (!error && room < max_closed_bytes_) {
    say("warning: " + path_ + " has room for " + human_bytes(room) +
        ", which is less than --max-total; recording pauses when the disk is full");
  }
}

void SegmentFolder::write(std::span<const Fact> facts, const Run& run) {
  if (run.segment != number_) close_segment();
  if (!writer_) open_segment(run);
  // A full segment grows until the next one begins.
  if (is_full(number_)) keeper_.set_overshoot(std::max<int64_t>(writer_->bytes() - max_segment_bytes_, 0));
  // After the last write, no segment is left to count a loss in.
  if (run.finished && !run.rotated) keeper_.finish_thinning();
  for (const auto& [loss, events] : keeper_.take_deletions()) deletions_in_segment_[loss] += events;
  Run with_deletions = run;
  for (const auto& [loss, events] : deletions_in_segment_) with_deletions.lost[loss] += events;
  writer_->write(facts, with_deletions);
  // If the file has been removed, a new segment must begin, or all later facts would be lost too.
  if (writer_->bytes() >= max_segment_bytes_ || access(current_.c_str(), F_OK) != 0) full_segment_ = number_;
}

// The file gets its name only once it is a valid recording, so that a reader never meets an empty file.
void SegmentFolder::open_segment(const Run& run) {
  struct stat folder {};
  if (fstat(lock_.get(), &folder) != 0 || folder.st_nlink == 0)
    lock_folder(path_);  // The folder was removed.
  refuse_untrusted_links(path_);
  if (host_) {
    keeper_.wait_for_room();
  } else {
    warn_of_small_disk(keeper_.start(host_.emplace(store::host_in_names(run.host))));
  }
  const std::string unnamed = path_ + "/." + *host_ + "-next";
  store::remove_recording(unnamed);
  if (!Fd(::open(unnamed.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)))
    throw system_error("cannot write in " + path_, errno, kFix);
  Run unfinished = run;
  unfinished.finished = false;
  current_ = fs::path(path_) / store::segment_file_name(run);
  keeper_.opening(current_);
  try {
    store::Writer(unnamed, unfinished).close();
    if (std::rename(unnamed.c_str(), current_.c_str()) != 0)
      throw system_error("cannot create " + current_, errno, kFix);
    // This creates the WAL and its index, without which the file could not be read on a full disk.
    writer_.emplace(current_, unfinished).write({}, unfinished);
    writer_->limit_wal(max_wal_bytes_);
  } catch (const Error&) {
    writer_.reset();
    for (const std::string& path : {unnamed, current_}) store::remove_recording(path);
    throw;
  }
  number_ = run.segment;
}

void SegmentFolder::close_segment() {
  if (!writer_) return;
  writer_->close();
  writer_.reset();
  deletions_in_segment_.clear();
  keeper_.closed(current_);
}

void SegmentFolder::close() {
  close_segment();
  keeper_.stop();
}

}  // namespace ktrace::record
