// Adds up what the live processes hold: for the whole build, which gives its peak, and for each job, which
// gives the job's MemoryCurve.
//
// A shared page counts once. What a fork leaves shared counts for one process of that family. Of shared
// memory the kernel does not say who else maps it, so only the largest user's counts, and under no job.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>

#include "model/events.h"
#include "model/facts.h"

namespace ktrace::attribute {

class MemoryMeter {
 public:
  using Owner = std::pair<Id, Id>;  // A job and a package.

  struct Peak {
    int64_t bytes = 0;
    Nanos time{};
  };

  explicit MemoryMeter(FactSink sink) : sink_(std::move(sink)) {}

  // Times count from the recording's start.
  void forked(ProcessKey parent, ProcessKey child);
  void holds(ProcessKey process, Owner owner, const MemoryHeld& held, Nanos time);
  // The process has ended, or has called exec.
  void released(ProcessKey process, Nanos time);

  // Passes on the curves of the jobs that hold nothing now, and long pieces of the others. With `last`, of
  // all.
  void publish(Nanos now, bool last);
  // The peak counts from `now`, and each curve is given its level again.
  void begin_segment(Nanos now);

  // Nothing until a process has been read.
  [[nodiscard]] std::optional<Peak> peak() const { return peak_; }
  [[nodiscard]] int64_t total() const { return total_; }
  [[nodiscard]] int64_t bytes_of(Owner owner) const;
  [[nodiscard]] int64_t bytes_of(ProcessKey process) const;

 private:
  // The processes that came from one address space by fork alone.
  struct Family {
    ProcessKey payer = 0;  // The one for which the shared pages count.
    std::set<ProcessKey> sharers{};
    std::multiset<int64_t> inherited{0};  // What each still has of those pages.
  };
  struct Holder {
    std::shared_ptr<Family> family{};
    Owner owner{};
    MemoryHeld held{};
    int64_t charged = 0;
  };
  struct OpenCurve {
    int64_t bytes = 0;
    Nanos opened{}, step_end{}, published{};
    size_t step_start = 0;  // The point that has the highest level of the current step.
    std::vector<MemoryCurve::Point> points{};
  };

  void charge(ProcessKey process, Holder& holder, Nanos time);
  void charge_payer(const Family* family, Nanos time);
  static void set_inherited(const Holder& holder, int64_t bytes);
  void set_shared(Holder& holder, int64_t bytes, Nanos time);
  void add(Owner owner, int64_t bytes, Nanos time);

  FactSink sink_;
  std::unordered_map<ProcessKey, Holder> holders_;
  std::map<Owner, OpenCurve> curves_;
  std::multiset<int64_t> shared_{0};
  int64_t total_ = 0;
  Nanos latest_{};  // Events of two CPUs can come a little out of order.
  std::optional<Peak> peak_;
};

}  // namespace ktrace::attribute
