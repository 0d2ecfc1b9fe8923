#include "record/spool.h"

namespace ktrace {
namespace {

constexpr size_t kBatchBytes = 1 << 20;
constexpr size_t kMostWaitingBytes = 12 << 20;

size_t bytes_of(const Fact& fact) {
  size_t bytes = sizeof fact + 64;
  if (const auto* image = std::get_if<Image>(&fact)) bytes += image->calls.capacity() * sizeof(CallCount);
  if (const auto* blame = std::get_if<Blame>(&fact)) bytes += blame->name.size();
  if (const auto* program = std::get_if<Program>(&fact)) {
    for (const std::string& word : program->argv) bytes += sizeof(std::string) + word.size();
  }
  return bytes;
}

}  // namespace

Spool::Spool(Writer& writer, Run run, std::optional<Identity> owner)
    : writer_(writer),
      owner_(std::move(owner)),
      run_(std::move(run)),
      thread_(&Spool::write_until_stopped, this) {}

void Spool::push(Fact&& fact) {
  const size_t bytes = bytes_of(fact);
  const std::lock_guard lock(mutex_);
  if (waiting_bytes_ > kMostWaitingBytes) {
    ++dropped_;
    return;
  }
  waiting_.push_back(std::move(fact));
  waiting_bytes_ += bytes;
  if (waiting_bytes_ > kBatchBytes && !std::exchange(due_, true)) wake_.notify_one();
}

void Spool::commit(Run run) {
  const std::lock_guard lock(mutex_);
  run_ = std::move(run);
  due_ = true;
  wake_.notify_one();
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
  return failure_;
}

void Spool::write_until_stopped() {
  const ActingAs acting(owner_);
  std::vector<Fact> batch;
  int64_t unwritten = 0;
  // A batch that does not fit is lost, but word of the loss may still fit.
  const auto write = [&](Run& run) {
    for (int attempt = 0; attempt < 2; ++attempt) {
      run.lost["the recording could not be written"] = unwritten;
      try {
        return writer_.write(batch, run);
      } catch (const Error& error) {
        failure_ = error;
        unwritten += static_cast<int64_t>(batch.size());
        batch.clear();
      }
    }
  };
  for (bool last = false; !last; batch.clear()) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [&] { return due_ || stopping_; });
    last = stopping_;
    due_ = false;
    batch.swap(waiting_);
    waiting_bytes_ = 0;
    Run run = run_;
    run.lost["the disk was too slow"] = dropped_;
    lock.unlock();
    write(run);
  }
  writer_.close();
}

}  // namespace ktrace
