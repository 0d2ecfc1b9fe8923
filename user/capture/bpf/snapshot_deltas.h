// Keeps usage from being counted twice. A snapshot shows all that a thread has used since its last record,
// and so does the thread's next record. This subtracts from each what an earlier snapshot has already
// reported.
#pragma once

#include <map>
#include <set>
#include <string>

#include "abi.h"

namespace ktrace::capture {

class SnapshotDeltas {
 public:
  void subtract_from_record(kt_usage& usage);

  // Call after taking a snapshot, and before the drain that must follow it.
  void begin_snapshot();
  // Returns false if nothing new is left to report.
  bool subtract_from_snapshot(kt_usage& usage);
  void end_snapshot();

  // Summed lookups are taken only from the last snapshot, and only if their thread has not sent them since.
  void note_sent(const kt_lookup_sums& table);
  [[nodiscard]] bool was_sent(const kt_lookup_sums& table) const;

 private:
  using RecordId = std::pair<__u64, __u32>;  // The thread, and the number of its record.
  struct Reported {
    std::string usage;
    uint64_t snapshot = 0;
  };

  std::map<RecordId, Reported> reported_;
  std::set<RecordId> sent_during_snapshot_, sums_sent_during_snapshot_;
  uint64_t snapshots_ = 0;
  bool in_snapshot_ = false;
};

size_t bytes_used(const kt_usage& usage);

}  // namespace ktrace::capture
