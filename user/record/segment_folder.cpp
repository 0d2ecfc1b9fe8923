#include "record/segment_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "base/safe_paths.h"
#include "base/units.h"
#include "store/reader.h"
#include "store/recording_file.h"

namespace ktrace::record {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr const char* kFix = "give -o a folder that you can write to";
constexpr int64_t kMaxWalBytes = 4 << 20;
constexpr int64_t kBurstBytes = 3 << 20;  // What one write can add, to the file and to its WAL.

Fd open_folder(const std::string& path) { return Fd(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)); }

std::string name_prefix(std::string host) {
  std::ranges::replace_if(
      host, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  return host + "-";
}

// File names sort by age.
std::string segment_file_name(const Run& run) {
  std::string time = utc_text(run.start);
  std::erase_if(time, [](char c) { return c == '-' || c == ':'; });
  return fmt::format("{}{}-{}-{:06}.db", name_prefix(run.host), time, run.id.substr(0, 8), run.segment);
}

}  // namespace

bool is_being_recorded(const std::string& folder) {
  const Fd lock = open_folder(folder);
  return lock && flock(lock.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

SegmentFolder::SegmentFolder(const FolderOptions& options)
    : path_(fs::absolute(options.path)),
      max_segment_bytes_(std::min(options.segment_bytes, options.total_bytes / 8)),
      max_wal_bytes_(std::min(kMaxWalBytes, max_segment_bytes_ / 2)),
      max_closed_bytes_(options.total_bytes - max_segment_bytes_ - max_wal_bytes_ - kBurstBytes) {
  lock_folder(options.path);
  if (!options.on_rotate.empty()) shipper_.emplace(options.on_rotate);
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

// A build most often causes a full disk, so that is no reason to delete what has been recorded.
void SegmentFolder::warn_of_small_disk() const {
  std::error_code error;
  auto room = static_cast<int64_t>(fs::space(path_, error).available);
  for (const std::string& path : own_segments()) room += store::recording_bytes(path);
  if (!error && room < max_closed_bytes_) {
    say("warning: " + path_ + " has room for " + human_bytes(room) +
        ", which is less than --max-total; recording pauses when the disk is full");
  }
}

std::vector<std::string> SegmentFolder::own_segments() const {
  const std::string pattern = prefix_ +
                              "2???????T??????Z-????????"
                              "-[0-9]*.db";
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::directory_iterator entry(path_, error), end; !error && entry != end; entry.increment(error)) {
    if (fnmatch(pattern.c_str(), entry->path().filename().c_str(), 0) == 0) paths.push_back(entry->path());
  }
  std::ranges::sort(paths);
  return paths;
}

void SegmentFolder::write(std::span<const Fact> facts, const Run& run) {
  if (run.segment != number_) close_segment();
  ship_closed_segments();
  if (!writer_) open_segment(run);
  if (is_full(number_)) delete_to_fit();  // A full segment grows until the next one begins.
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
  if (prefix_.empty()) {
    prefix_ = name_prefix(run.host);
    awaiting_fold_ = own_segments();  // An earlier recorder may have left some with a WAL, or unshipped.
    warn_of_small_disk();
  }
  refuse_untrusted_links(path_);
  delete_to_fit();
  const std::string unnamed = path_ + "/." + prefix_ + "next";
  store::remove_recording(unnamed);
  if (!Fd(::open(unnamed.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)))
    throw system_error("cannot write in " + path_, errno, kFix);
  Run unfinished = run;
  unfinished.finished = false;
  current_ = fs::path(path_) / segment_file_name(run);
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
  awaiting_fold_.push_back(current_);
}

// A report that has a segment open keeps its WAL from being folded in. Such a segment is incomplete
// by itself, so it is not shipped yet.
void SegmentFolder::ship_closed_segments() {
  std::erase_if(awaiting_fold_, [&](const std::string& path) {
    if (!store::fold_wal(path)) return false;
    if (shipper_) shipper_->ship(path);
    return true;
  });
}

// With no --on-rotate, deleting the oldest is what the user asked for, and is no loss.
void SegmentFolder::delete_to_fit() {
  std::vector<std::string> paths = own_segments();
  int64_t excess = -max_closed_bytes_;
  for (const std::string& path : paths) excess += store::recording_bytes(path);
  if (excess <= 0 || paths.empty()) return;
  // The segment that is being written stays, or else the newest.
  std::erase(paths, writer_ ? current_ : std::string(paths.back()));
  if (shipper_) std::stable_partition(paths.begin(), paths.end(), std::not_fn(is_unshipped));
  for (const std::string& path : paths) {
    if (excess <= 0) break;
    const int64_t bytes = store::recording_bytes(path);
    if (shipper_ && shipper_->withdraw(path)) {
      count_as_lost(path);
    } else if (shipper_ && is_unshipped(path)) {
      continue;  // The command is shipping this segment now.
    }
    store::remove_recording(path);
    excess -= bytes;
  }
}

// The segment may be the only record of earlier losses, so those are handed on with its own.
void SegmentFolder::count_as_lost(const std::string& path) {
  ++deleted_segments_;
  ++deletions_in_segment_[Loss::deleted_segment];
  int64_t processes = 0;
  try {
    const auto segment = store::open_reader(path);
    for (const auto& [loss, events] : segment->run().lost) {
      if (loss == Loss::deleted_segment) deletions_in_segment_[loss] += events;
      if (is_uncounted_process(loss)) deletions_in_segment_[Loss::deleted_process] += events;
    }
    segment->for_each_image(store::ImageParts::sums, [&](const Image& image) {
      processes += image.forked ? 1 : 0;
      return true;
    });
  } catch (const Error& error) {
    say(std::string("the processes of a deleted segment could not all be counted: ") + error.what());
  }
  deleted_processes_ += processes;
  deletions_in_segment_[Loss::deleted_process] += processes;
}

// Nothing is deleted now: room was made for the last segment, and no segment is left to count a loss in.
void SegmentFolder::close() {
  close_segment();
  const Nanos limit = monotonic_now() + 2s;
  for (ship_closed_segments(); !awaiting_fold_.empty() && monotonic_now() < limit; ship_closed_segments())
    std::this_thread::sleep_for(20ms);
  for (const std::string& path : awaiting_fold_)
    say(path + " still needs the -wal file beside it; the next ktrace live here folds that in, and ships it");
}

}  // namespace ktrace::record
