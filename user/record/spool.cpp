#include "record/spool.h"

#include <utility>

#include "base/units.h"

namespace ktrace::record {
namespace {

constexpr size_t kBatchBytes = 1 << 20;
constexpr size_t kMostWaitingBytes = 12 << 20;

size_t bytes_of(const Fact& fact) {
  size_t bytes = sizeof fact + 64;
  if (const auto* image = std::get_if<Image>(&fact)) bytes += image->calls.capacity() * sizeof(CallCount);
  if (const auto* blame = std::get_if<BlameSet>(&fact)) {
    for (const BlameSet::Place& place : blame->places) bytes += sizeof place + place.name.size();
  }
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

Spool::Spool(Destination destination, Run run, std::optional<Identity> owner)
    : destination_(std::move(destination)),
      owner_(std::move(owner)),
      filling_{{}, 0, std::move(run)},
      thread_(&Spool::write_until_stopped, this) {}

void Spool::push(Fact&& fact) {
  const size_t bytes = bytes_of(fact);
  // An image that is in the recording gets its ending, or it would be both counted and lost.
  const auto* image = std::get_if<Image>(&fact);
  const bool owed = image != nullptr && image->replaces;
  const std::lock_guard lock(mutex_);
  if (waiting_bytes_ > kMostWaitingBytes && !refreshing_ && !owed) {
    count_loss(losses_, trouble_.has_value(), fact);
    if (trouble_ && !cause_of_loss_) cause_of_loss_ = trouble_;
    refused_ = true;
    return;
  }
  filling_.facts.push_back(std::move(fact));
  filling_.bytes += bytes;
  waiting_bytes_ += bytes;
  if (filling_.bytes < kBatchBytes) return;
  seal();
  if (!trouble_ && !std::exchange(due_, true)) wake_.notify_one();
}

void Spool::seal() { sealed_.push_back(std::exchange(filling_, {{}, 0, filling_.run})); }

bool Spool::refresh(bool last, const std::function<void(bool)>& push_live) {
  std::unique_lock lock(mutex_);
  if (waiting_bytes_ > kMostWaitingBytes && !last) return false;
  lock.unlock();
  refreshing_ = true;
  push_live(std::exchange(refused_, false));
  refreshing_ = false;
  return true;
}

void Spool::commit(Run run) {
  const std::lock_guard lock(mutex_);
  filling_.run = std::move(run);
  committed_ = !filling_.run.finished;
  if (filling_.run.finished) seal();
  due_ = true;
  wake_.notify_one();
}

Losses Spool::losses() const {
  const std::lock_guard lock(mutex_);
  return losses_;
}

std::optional<Error> Spool::trouble() const {
  const std::lock_guard lock(mutex_);
  return trouble_;
}

std::optional<Error> Spool::stop() {
  if (thread_.joinable()) {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
      wake_.notify_one();
    }
    thread_.join();
  }
  return cause_of_loss_;
}

// A deque's elements stay where they are as it grows.
bool Spool::write_sealed(std::unique_lock<std::mutex>& lock) {
  while (!sealed_.empty()) {
    Batch& batch = sealed_.front();
    std::optional<Error> failure;
    lock.unlock();
    try {
      destination_.write(batch.facts, batch.run);
      batch.facts.clear();
    } catch (const Error& error) {
      failure = error;
    }
    lock.lock();
    trouble_ = failure;
    if (failure) return false;
    waiting_bytes_ -= batch.bytes;
    sealed_.pop_front();
  }
  return true;
}

// The facts did not fit, but word of their loss may.
void Spool::give_up() {
  seal();
  Run run = filling_.run;
  int64_t facts = 0;
  for (const Batch& batch : sealed_) {
    for (const Fact& fact : batch.facts) count_loss(run.lost, true, fact);
    facts += static_cast<int64_t>(batch.facts.size());
  }
  if (trouble_)
    cause_of_loss_ =
        Error(trouble_->what() + ("; the last " + counted(facts, "event is", "events are") + " lost"),
              trouble_->fix());
  try {
    destination_.write({}, run);
  } catch (const Error&) {
    return;  // The recording stays marked as unfinished.
  }
}

void Spool::write_until_stopped() {
  const ScopedFileIdentity acting(owner_);
  std::unique_lock lock(mutex_);
  for (bool last = false; !last;) {
    wake_.wait(lock, [&] { return due_ || stopping_; });
    last = stopping_;
    due_ = false;
    bool written = write_sealed(lock);
    if (written && (std::exchange(committed_, false) || (last && !filling_.facts.empty()))) {
      seal();
      written = write_sealed(lock);
    }
    if (last && !written) give_up();
  }
  lock.unlock();
  destination_.close();
}

}  // namespace ktrace::record
