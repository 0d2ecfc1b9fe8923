#include "replay/replay_source.h"

#include <algorithm>
#include <tuple>

#include "replay/copy.h"

namespace ktrace::replay {

struct ReplaySource::RunningCopy {
  RunningCopy(const Stream& stream, int64_t copy_number, Nanos start_time)
      : number(copy_number), start(start_time), due(start), copy(stream.header(), number), cursor(stream) {}

  int64_t number;
  Nanos start;
  Nanos due;  // Of `next`, or else of the copy's end. It never goes back, though events' times can.
  bool has_next = false;
  Event next;
  Copy copy;
  Stream::Cursor cursor;
};

namespace {

constexpr auto kDueLater = [](const auto& one, const auto& other) {
  return std::tie(one->due, one->number) > std::tie(other->due, other->number);
};

}  // namespace

ReplaySource::ReplaySource(const Stream& stream, const Schedule& schedule, EventSink sink)
    : stream_(stream), schedule_(schedule), sink_(std::move(sink)) {
  while (started_ < std::min(schedule_.at_once, schedule_.copies)) start_copy();
}

ReplaySource::~ReplaySource() = default;

void ReplaySource::start_copy() {
  const Nanos start = std::max(now_, earliest_start_);
  earliest_start_ = start + schedule_.every;
  read_next(*running_.emplace_back(std::make_unique<RunningCopy>(stream_, started_++, start)));
  std::ranges::push_heap(running_, kDueLater);
}

void ReplaySource::read_next(RunningCopy& copy) const {
  copy.has_next = copy.cursor.read(copy.next);
  if (copy.has_next) {
    copy.copy.rewrite(copy.next);
    if (schedule_.varies) copy.copy.vary(copy.next);
    copy.next.time += copy.start;
  }
  copy.due = std::max(copy.due, copy.has_next ? copy.next.time : copy.start + stream_.header().run.wall);
}

// Events are made a batch at a time, so that making them can be timed apart from recording them.
void ReplaySource::drain() {
  while (is_due()) {
    const Nanos start = thread_cpu_now();
    make_batch();
    own_cpu_ += thread_cpu_now() - start;
    for (Event& event : batch_) sink_(std::move(event));
  }
  if (!has_ended()) now_ = target_;
}

bool ReplaySource::is_due() const { return !running_.empty() && running_.front()->due <= target_; }

void ReplaySource::make_batch() {
  constexpr size_t kBatchEvents = 128;
  batch_.clear();
  while (batch_.size() < kBatchEvents && is_due()) {
    std::ranges::pop_heap(running_, kDueLater);
    RunningCopy& copy = *running_.back();
    now_ = copy.due;
    if (copy.has_next) {
      ++events_played_;
      batch_.push_back(std::move(copy.next));
      read_next(copy);
      std::ranges::push_heap(running_, kDueLater);
      continue;
    }
    if (schedule_.copies > 1) end_survivors(copy);
    running_.pop_back();
    ++ended_;
    if (started_ < schedule_.copies) start_copy();
  }
}

// Otherwise the attributor's memory would grow with every copy that has been played.
void ReplaySource::end_survivors(const RunningCopy& copy) {
  for (const ProcessKey survivor : stream_.header().survivors) {
    Event end{survivor, 0, now_, ThreadGone{.with_all_others = true}};
    copy.copy.rewrite(end);
    batch_.push_back(std::move(end));
  }
}

// A stream does not say when its losses and overhead came about, so a copy's count when it ends.
SourceHealth ReplaySource::health() const {
  const Run& saved = stream_.header().run;
  SourceHealth health{saved.lost, saved.warnings, saved.costs, saved.overhead};
  for (auto& [reason, events] : health.lost) events *= ended_;
  if (health.overhead) *health.overhead *= ended_;
  return health;
}

}  // namespace ktrace::replay
