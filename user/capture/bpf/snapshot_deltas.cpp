#include "capture/bpf/snapshot_deltas.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>

namespace ktrace::capture {
namespace {

template <typename Number>
void reduce(Number& number, Number by) {
  number -= std::min(number, by);
}

void subtract_reported(kt_usage& usage, const std::string& reported_bytes) {
  kt_usage reported{};
  std::memcpy(&reported, reported_bytes.data(), reported_bytes.size());
  usage.from = reported.to;
  for (const auto faults : {&kt_usage::minor, &kt_usage::major}) {
    reduce((usage.*faults).count, (reported.*faults).count);
    reduce((usage.*faults).cpu_ns, (reported.*faults).cpu_ns);
  }
  for (const auto time :
       {&kt_usage::exit_ns, &kt_usage::exit_wait_ns, &kt_usage::startup_ns, &kt_usage::probe_ns})
    reduce(usage.*time, reported.*time);
  reduce(usage.before_exec_us, reported.before_exec_us);
  for (size_t at = 0; at < std::min(usage.slots_used, reported.slots_used); ++at) {
    reduce(usage.slots[at].calls, reported.slots[at].calls);
    reduce(usage.slots[at].errors, reported.slots[at].errors);
    reduce(usage.slots[at].cpu_ns, reported.slots[at].cpu_ns);
    reduce(usage.slots[at].wait_ns, reported.slots[at].wait_ns);
  }
}

}  // namespace

size_t bytes_used(const kt_usage& usage) {
  return offsetof(kt_usage, slots) + usage.slots_used * sizeof(kt_call_slot);
}

void SnapshotDeltas::subtract_from_record(kt_usage& usage) {
  const RecordId id(usage.thread, usage.sequence);
  if (in_snapshot_) sent_during_snapshot_.insert(id);
  if (const auto reported = reported_.extract(id)) subtract_reported(usage, reported.mapped().usage);
}

void SnapshotDeltas::begin_snapshot() {
  ++snapshots_;
  in_snapshot_ = true;
}

bool SnapshotDeltas::subtract_from_snapshot(kt_usage& usage) {
  const RecordId id(usage.thread, usage.sequence);
  if (sent_during_snapshot_.contains(id)) return false;
  Reported& reported = reported_[id];
  reported.snapshot = snapshots_;
  const std::string before =
      std::exchange(reported.usage, {reinterpret_cast<const char*>(&usage), bytes_used(usage)});
  if (before.empty()) return true;
  subtract_reported(usage, before);
  constexpr size_t kCounts = offsetof(kt_usage, thread);
  const bool changed =
      std::string_view(before).substr(kCounts) != std::string_view(reported.usage).substr(kCounts);
  return changed || (usage.header.flags & KT_USAGE_FINAL) != 0;
}

void SnapshotDeltas::note_sent(const kt_lookup_sums& table) {
  if (in_snapshot_) sums_sent_during_snapshot_.emplace(table.thread, table.sequence);
}

bool SnapshotDeltas::was_sent(const kt_lookup_sums& table) const {
  return sums_sent_during_snapshot_.contains({table.thread, table.sequence});
}

// Also forgets old entries, whose record must have been lost.
void SnapshotDeltas::end_snapshot() {
  in_snapshot_ = false;
  sent_during_snapshot_.clear();
  sums_sent_during_snapshot_.clear();
  std::erase_if(reported_, [&](const auto& each) { return each.second.snapshot + 2 < snapshots_; });
}

}  // namespace ktrace::capture
