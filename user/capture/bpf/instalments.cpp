#include "capture/bpf/instalments.h"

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

// A snapshot of a running thread can be a little ahead of what its next record says, so `to` never falls.
void take_out(kt_usage& usage, const std::string& paid_bytes) {
  kt_usage paid{};
  std::memcpy(&paid, paid_bytes.data(), paid_bytes.size());
  usage.from = paid.to;
  usage.to.run_ns = std::max(usage.to.run_ns, paid.to.run_ns);
  for (const auto faults : {&kt_usage::minor, &kt_usage::major}) {
    reduce((usage.*faults).count, (paid.*faults).count);
    reduce((usage.*faults).cpu_ns, (paid.*faults).cpu_ns);
  }
  for (const auto time :
       {&kt_usage::exit_ns, &kt_usage::exit_wait_ns, &kt_usage::startup_ns, &kt_usage::probe_ns})
    reduce(usage.*time, paid.*time);
  for (size_t at = 0; at < std::min(usage.slots_used, paid.slots_used); ++at) {
    reduce(usage.slots[at].calls, paid.slots[at].calls);
    reduce(usage.slots[at].errors, paid.slots[at].errors);
    reduce(usage.slots[at].cpu_ns, paid.slots[at].cpu_ns);
    reduce(usage.slots[at].wait_ns, paid.slots[at].wait_ns);
  }
}

}  // namespace

size_t bytes_used(const kt_usage& usage) {
  return offsetof(kt_usage, slots) + usage.slots_used * sizeof(kt_call_slot);
}

void Instalments::settle(kt_usage& usage) {
  const Identity identity(usage.thread, usage.sequence);
  if (in_snapshot_) sent_meanwhile_.insert(identity);
  if (const auto paid = paid_.extract(identity)) take_out(usage, paid.mapped().usage);
}

void Instalments::begin_snapshot() {
  ++snapshots_;
  in_snapshot_ = true;
}

bool Instalments::advance(kt_usage& usage) {
  const Identity identity(usage.thread, usage.sequence);
  if (sent_meanwhile_.contains(identity)) return false;
  Paid& paid = paid_[identity];
  paid.snapshot = snapshots_;
  const std::string before =
      std::exchange(paid.usage, {reinterpret_cast<const char*>(&usage), bytes_used(usage)});
  if (before.empty()) return true;
  take_out(usage, before);
  constexpr size_t kCounts = offsetof(kt_usage, thread);
  const bool changed =
      std::string_view(before).substr(kCounts) != std::string_view(paid.usage).substr(kCounts);
  return changed || (usage.header.flags & KT_USAGE_FINAL) != 0;
}

// What is left of a record that was lost is forgotten.
void Instalments::end_snapshot() {
  in_snapshot_ = false;
  sent_meanwhile_.clear();
  std::erase_if(paid_, [&](const auto& each) { return each.second.snapshot + 2 < snapshots_; });
}

}  // namespace ktrace::capture
