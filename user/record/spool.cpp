#include "record/spool.h"

#include <algorithm>
#include <utility>

#include "base/units.h"

namespace ktrace::record {
namespace {

constexpr size_t kBatchesInFullSpool = 12, kMostBytesOfABatch = 1 << 20;

// Facts come in proportion to the cores, and must have room while the writer is held up, as by a new segment.
size_t default_max_bytes(int cores) {
  constexpr size_t kBytesForACore = 384 << 10;
  return static_cast<size_t>(std::clamp(cores, 32, 256)) * kBytesForACore;
}

size_t bytes_of(const Fact& fact) {
  size_t bytes = sizeof fact + 64;
  if (const auto* image = std::get_if<Image>(&fact))
    bytes +=
        image->calls.capacity() * sizeof(CallCount) + image->cpu_readings.capacity() * sizeof(CpuReading);
  if (const auto* blame = std::get_if<BlameSet>(&fact)) {
    for (const BlameSet::Place& place : blame->places) bytes += sizeof place + place.name.size();
  }
  if (const auto* use = std::get_if<FileUse>(&fact)) {
    // Most files that are read are shared with other facts.
    constexpr size_t kBytesOfOwnFile = 160;
    bytes += (use->read.capacity() + use->executed.capacity()) * sizeof(SharedFile) +
             (use->written.size() + use->changed.size()) * kBytesOfOwnFile +
             use->faults.capacity() * sizeof(FileUse::Faults);
  }
  if (const auto* edges = std::get_if<Dependencies>(&fact))
    bytes += edges->prerequisites.capacity() * sizeof(Id);
  if (const auto* curve = std::get_if<MemoryCurve>(&fact))
    bytes += curve->points.capacity() * sizeof(MemoryCurve::Point);
  if (const auto* program = std::get_if<Program>(&fact)) {
    for (const std::string& word : program->argv) bytes += sizeof(std::string) + word.size();
  }
  return bytes;
}

void count_loss(Losses& losses, bool unwritable, const Fact& fact) {
  const auto* image = std::get_if<Image>(&fact);
  if (image != nullptr && image->forked && !image->replaces) {
    ++losses[unwritable ? Loss::unwritable_process : Loss::slow_disk_process];
  } else {
    ++losses[unwritable ? Loss::unwritable : Loss::slow_disk];
  }
}

}  // namespace

Spool::Spool(Destination& destination, Run run, SpoolOptions options)
    : options_(std::move(options)),
      max_bytes_(options_.max_bytes.value_or(default_max_bytes(run.cores))),
      destination_(destination),
      filling_{{}, 0, std::move(run)},
      writer_thread_(&Spool::write_until_stopped, this) {}

bool Spool::push(Fact&& fact) {
  // An image that is already in the recording must get its ending, or it would be both counted and lost.
  const auto* image = std::get_if<Image>(&fact);
  const bool already_recorded = image != nullptr && image->replaces;
  Lock lock(mutex_);
  if (options_.lossless && is_full()) wait_for_writer(lock);
  if (is_full() && !already_recorded) {
    count_loss(losses_, write_error_.has_value(), fact);
    if (!first_refusal_error_) first_refusal_error_ = write_error_;
    return false;
  }
  append(std::move(fact));
  return true;
}

void Spool::force(Fact&& fact) {
  const Lock lock(mutex_);
  append(std::move(fact));
}

bool Spool::has_room() {
  Lock lock(mutex_);
  if (options_.lossless) wait_for_writer(lock);
  return !is_full();
}

void Spool::append(Fact&& fact) {
  const size_t bytes = bytes_of(fact);
  filling_.facts.push_back(std::move(fact));
  filling_.bytes += bytes;
  queued_bytes_ += bytes;
  if (filling_.bytes < std::min(max_bytes_ / kBatchesInFullSpool, kMostBytesOfABatch)) return;
  seal();
  filling_.facts.reserve(sealed_.back().facts.size());
  // A write that has failed is retried only at a commit.
  if (!write_error_ && !std::exchange(write_due_, true)) work_ready_.notify_one();
}

void Spool::seal() { sealed_.push_back(std::exchange(filling_, {{}, 0, filling_.run})); }

void Spool::wait_for_writer(Lock& lock) {
  writer_idle_.wait(lock, [this] { return !write_due_ && !writing_; });
}

void Spool::commit(Run run) {
  const Lock lock(mutex_);
  filling_.run = std::move(run);
  filling_committed_ = !filling_.run.finished && !options_.lossless;
  if (!filling_committed_) seal();
  write_due_ = true;
  work_ready_.notify_one();
}

std::optional<Error> Spool::write_error() const {
  const Lock lock(mutex_);
  return write_error_;
}

std::optional<Error> Spool::stop() {
  if (writer_thread_.joinable()) {
    {
      const Lock lock(mutex_);
      stopping_ = true;
      work_ready_.notify_one();
    }
    writer_thread_.join();
  }
  return final_error_ ? final_error_ : first_refusal_error_;
}

// False if a write failed. The batch can be used unlocked, since a deque's elements stay put as it grows.
bool Spool::write_sealed(Lock& lock) {
  while (!sealed_.empty()) {
    Batch& batch = sealed_.front();
    std::optional<Error> error;
    lock.unlock();
    try {
      destination_.write(batch.facts, batch.run);
      batch.facts.clear();
    } catch (const Error& thrown) {
      error = thrown;
    }
    lock.lock();
    write_error_ = error;
    if (error) return false;
    queued_bytes_ -= batch.bytes;
    sealed_.pop_front();
  }
  return true;
}

// The remaining facts cannot be written, but the count of them may still fit.
void Spool::give_up() {
  seal();
  Run run = filling_.run;
  int64_t facts = 0;
  for (const Batch& batch : sealed_) {
    for (const Fact& fact : batch.facts) count_loss(run.lost, true, fact);
    facts += static_cast<int64_t>(batch.facts.size());
  }
  final_error_ =
      Error(write_error_->what() + ("; the last " + counted(facts, "event is", "events are") + " lost"),
            write_error_->fix());
  try {
    destination_.write({}, run);
  } catch (const Error&) {
    return;  // The recording stays marked as unfinished.
  }
}

void Spool::write_until_stopped() {
  const ScopedFileIdentity acting(options_.owner);
  Lock lock(mutex_);
  for (bool last = false; !last;) {
    work_ready_.wait(lock, [this] { return write_due_ || stopping_; });
    last = stopping_;
    write_due_ = false;
    writing_ = true;
    bool written = write_sealed(lock);
    if (written && (std::exchange(filling_committed_, false) || (last && !filling_.facts.empty()))) {
      seal();
      written = write_sealed(lock);
    }
    if (last && !written) give_up();
    writing_ = false;
    writer_idle_.notify_one();
  }
  lock.unlock();
  destination_.close();
}

}  // namespace ktrace::record
