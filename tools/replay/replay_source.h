// A Source that plays copies of a stream on a virtual clock. The same options always give the same events.
#pragma once

#include <memory>
#include <vector>

#include "model/source.h"
#include "replay/stream.h"

namespace ktrace::replay {

struct Schedule {
  int64_t copies = 1;
  int64_t at_once = 1;     // A copy starts as soon as fewer than this are running,
  Nanos every{};           // but no sooner than this after the previous one started.
  Nanos calendar_start{};  // Since 1970.
  bool varies = false;     // See Copy::vary.
};

class ReplaySource : public Source {
 public:
  ReplaySource(const Stream& stream, const Schedule& schedule, EventSink sink);
  ~ReplaySource() override;

  // The next `drain` passes on the events up to this time, and sets the clock to it. If the last copy ends
  // sooner, the clock stops there.
  void advance_to(Nanos time) { target_ = time; }
  [[nodiscard]] bool has_ended() const { return running_.empty() && started_ == schedule_.copies; }
  [[nodiscard]] int64_t events_played() const { return events_played_; }
  // The CPU time that went into reading the stream and making the copies, which a real recorder does not do.
  [[nodiscard]] Nanos own_cpu() const { return own_cpu_; }

  [[nodiscard]] int wake_descriptor() const override { return -1; }
  void drain() override;
  void finish() override {}
  [[nodiscard]] SourceHealth health() const override;
  [[nodiscard]] Nanos now() const override { return now_; }
  [[nodiscard]] Nanos calendar_time() const override { return schedule_.calendar_start + now_; }

 private:
  struct RunningCopy;

  [[nodiscard]] bool is_due() const;
  void make_batch();
  void start_copy();
  void read_next(RunningCopy& copy) const;
  void end_survivors(const RunningCopy& copy);

  const Stream& stream_;
  Schedule schedule_;
  EventSink sink_;
  std::vector<std::unique_ptr<RunningCopy>> running_;  // A heap, with the copy that is due first on top.
  std::vector<Event> batch_;
  int64_t started_ = 0, ended_ = 0, events_played_ = 0;
  Nanos now_{}, target_{}, earliest_start_{}, own_cpu_{};
};

}  // namespace ktrace::replay
