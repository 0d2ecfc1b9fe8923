// A snapshot shows all that a thread has used since its last record, and so does its next record. This takes
// out of each what an earlier snapshot has already passed on.
#pragma once

#include <map>
#include <set>
#include <string>

#include "abi.h"

namespace ktrace::capture {

class Instalments {
 public:
  // For a record from the ring.
  void settle(kt_usage& usage);

  // Call between the taking of a snapshot and the drain that must follow it.
  void begin_snapshot();
  // False if there is nothing to pass on.
  bool advance(kt_usage& usage);
  void end_snapshot();

 private:
  using Identity = std::pair<__u64, __u32>;  // The thread, and the number of its record.
  struct Paid {
    std::string usage;
    uint64_t snapshot = 0;
  };

  std::map<Identity, Paid> paid_;
  std::set<Identity> sent_meanwhile_;
  uint64_t snapshots_ = 0;
  bool in_snapshot_ = false;
};

size_t bytes_used(const kt_usage& usage);

}  // namespace ktrace::capture
