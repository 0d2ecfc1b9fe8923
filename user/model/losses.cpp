#include "model/losses.h"

#include <algorithm>
#include <array>

namespace ktrace::inline model {
namespace {

struct LossInfo {
  Loss loss;
  std::string_view reason;
  LossScope scope = LossScope::everything;
};

constexpr auto kLosses = std::to_array<LossInfo>({
    {Loss::ring_full, "the ring buffer was full"},
    {Loss::ring_full_at_fork, "the ring buffer was full, and a process went uncounted"},
    {Loss::no_task_storage, "the kernel had no memory to track a task"},
    {Loss::skipped_probe, "the kernel skipped a probe"},
    {Loss::malformed_record, "a record was malformed"},
    {Loss::unread_snapshot, "the processes left running could not be read", LossScope::usage},
    {Loss::lookup_backlog, "paths came faster than they could be read", LossScope::paths},
    {Loss::ptrace_backlog, "events came faster than they could be read"},
    {Loss::hidden_paths, "a process did not let its paths be read", LossScope::paths},
    {Loss::hidden_stat_kind, "a process did not let its stat calls be told from fstat",
     LossScope::stat_counts},
    {Loss::connector_overflow, "the proc connector overflowed; the count takes in the whole host's"},
    {Loss::taskstats_overflow, "taskstats overflowed", LossScope::usage},
    {Loss::too_few_descriptors, "there were too few descriptors to keep one for each process"},
    {Loss::command_unseen, "the source never saw the command start"},
    {Loss::unwritable, "the recording could not be written"},
    {Loss::unwritable_process, "the recording could not be written, and a process went uncounted"},
    {Loss::slow_disk, "the disk was too slow"},
    {Loss::slow_disk_process, "the disk was too slow, and a process went uncounted"},
    {Loss::deleted_segment, "a segment was deleted before it was shipped"},
    {Loss::deleted_process, "a segment was deleted before it was shipped, and a process went uncounted"},
    {Loss::unknown, "the reason is one that this version of ktrace does not know"},
});

const LossInfo& info_of(Loss loss) { return *std::ranges::find(kLosses, loss, &LossInfo::loss); }

}  // namespace

LossScope loss_scope(Loss loss) { return info_of(loss).scope; }

bool affects_metric(Loss loss, MetricId metric) {
  switch (loss_scope(loss)) {
    case LossScope::paths:
      return false;
    case LossScope::stat_counts:
      return metric == MetricId::stat || metric == MetricId::stat_failed || metric == MetricId::fstat;
    case LossScope::usage:
      return metric != MetricId::processes && metric != MetricId::execs && metric != MetricId::running &&
             metric != MetricId::wall_s;
    default:
      return true;
  }
}

// The manual promises scripts that the reasons of just these end in "a process went uncounted".
bool is_uncounted_process(Loss loss) {
  return loss == Loss::ring_full_at_fork || loss == Loss::unwritable_process ||
         loss == Loss::slow_disk_process || loss == Loss::deleted_process;
}

bool is_of_earlier_segment(Loss loss) {
  return loss == Loss::deleted_segment || loss == Loss::deleted_process;
}

std::string_view reason_of(Loss loss) { return info_of(loss).reason; }

Loss loss_with_reason(std::string_view reason) {
  const auto* found = std::ranges::find(kLosses, reason, &LossInfo::reason);
  return found != kLosses.end() ? found->loss : Loss::unknown;
}

Loss loss_numbered(int64_t number) {
  const auto* found = std::ranges::find(kLosses, number,
                                        [](const LossInfo& info) { return static_cast<int64_t>(info.loss); });
  return found != kLosses.end() ? found->loss : Loss::unknown;
}

}  // namespace ktrace::inline model
