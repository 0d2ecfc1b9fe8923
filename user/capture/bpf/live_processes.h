// The processes that have been reported and have not ended. A recorder that runs for months uses this to drop
// the processes whose exit record was lost.
#pragma once

#include <unordered_map>

#include "model/events.h"

namespace ktrace::capture {

class LiveProcesses {
 public:
  void update(const Event& event) {
    Entry& entry = entries_.try_emplace(event.process, Entry{event.pid}).first->second;
    entry.missed_snapshots = 0;
    entry.has_exec |= std::holds_alternative<Executed>(event.what);
    entry.threads += std::holds_alternative<ThreadStarted>(event.what) ? 1 : 0;
    if (std::holds_alternative<ThreadGone>(event.what) && --entry.threads == 0) entries_.erase(event.process);
  }

  void mark_present(ProcessKey process) {
    if (const auto entry = entries_.find(process); entry != entries_.end())
      entry->second.missed_snapshots = 0;
  }

  // Returns an end event for each process that snapshots no longer show. An exiting process drops out of
  // snapshots just before its last record, so one miss is not enough.
  std::vector<Event> end_missing() {
    constexpr int kMaxMissedSnapshots = 2;
    std::vector<Event> ends;
    for (auto& [process, entry] : entries_) {
      if (++entry.missed_snapshots > kMaxMissedSnapshots)
        ends.push_back({process, entry.pid, monotonic_now(), ThreadGone{true}});
    }
    for (const Event& end : ends) entries_.erase(end.process);
    return ends;
  }

  [[nodiscard]] bool contains(ProcessKey process) const { return entries_.contains(process); }
  [[nodiscard]] bool has_exec(ProcessKey process) const {
    return contains(process) && entries_.at(process).has_exec;
  }

 private:
  struct Entry {
    int pid = 0;
    int threads = 1, missed_snapshots = 0;
    bool has_exec = false;
  };

  std::unordered_map<ProcessKey, Entry> entries_;
};

}  // namespace ktrace::capture
