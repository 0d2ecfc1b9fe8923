// The processes that have been passed on and have not ended. A recorder that runs for months must let go of
// those whose end was lost.
#pragma once

#include <unordered_map>

#include "model/events.h"

namespace ktrace::capture {

class Roll {
 public:
  void see(const Event& event) {
    Entry& entry = entries_.try_emplace(event.process, Entry{event.pid}).first->second;
    entry.absences = 0;
    entry.described |= std::holds_alternative<Executed>(event.what);
    entry.threads += std::holds_alternative<ThreadStarted>(event.what) ? 1 : 0;
    if (std::holds_alternative<ThreadGone>(event.what) && --entry.threads == 0) entries_.erase(event.process);
  }

  void mark_present(ProcessKey process) {
    if (const auto entry = entries_.find(process); entry != entries_.end()) entry->second.absences = 0;
  }

  // A process that is exiting drops out of snapshots a moment before its last record, so one absence is not
  // enough.
  std::vector<Event> end_the_absent() {
    constexpr int kMostAbsences = 2;
    std::vector<Event> ends;
    for (auto& [process, entry] : entries_) {
      if (++entry.absences > kMostAbsences)
        ends.push_back({process, entry.pid, monotonic_now(), ThreadGone{true}});
    }
    for (const Event& end : ends) entries_.erase(end.process);
    return ends;
  }

  [[nodiscard]] bool holds(ProcessKey process) const { return entries_.contains(process); }
  [[nodiscard]] bool is_described(ProcessKey process) const {
    return holds(process) && entries_.at(process).described;
  }

 private:
  struct Entry {
    int pid = 0;
    int threads = 1, absences = 0;
    bool described = false;
  };

  std::unordered_map<ProcessKey, Entry> entries_;
};

}  // namespace ktrace::capture
