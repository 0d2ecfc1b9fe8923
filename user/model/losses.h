// The ways in which a recording can lose events, and which figures each one spoils.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "model/metric_id.h"

namespace ktrace::inline model {

// Recordings store these numbers, so none may change or be reused.
enum class Loss : uint8_t {
  ring_full = 1,
  ring_full_at_fork = 2,
  no_task_storage = 3,
  skipped_probe = 4,
  malformed_record = 5,
  unread_snapshot = 6,
  lookup_backlog = 7,
  ptrace_backlog = 8,
  hidden_paths = 9,
  hidden_stat_kind = 10,
  connector_overflow = 11,
  taskstats_overflow = 12,
  too_few_descriptors = 13,
  command_unseen = 14,
  unwritable = 15,
  unwritable_process = 16,
  slow_disk = 17,
  slow_disk_process = 18,
  deleted_segment = 19,  // Counts segments.
  deleted_process = 20,  // Counts the processes that began in them.
  unknown = 0,           // Another version of ktrace stored it.
};

// Events, by the way in which they were lost.
using Losses = std::map<Loss, int64_t>;

// The figures that a loss makes too low.
enum class LossScope : uint8_t {
  paths,        // The views by directory and by path, and no metric.
  stat_counts,  // The split between `stat` and `fstat`.
  usage,        // Every metric but the counts of processes and execs, and the wall time.
  everything,
};

LossScope loss_scope(Loss loss);
bool affects_metric(Loss loss, MetricId metric);

// True if each such event takes exactly one from the count of processes.
bool is_uncounted_process(Loss loss);

// True if what was lost lay in an earlier segment than the one that counts it.
bool is_of_earlier_segment(Loss loss);

// The key in a report's `meta.losses`. Scripts and files of format 1 hold it, so it is fixed.
std::string_view reason_of(Loss loss);

// These two give `unknown` for a loss that this version does not have.
Loss loss_with_reason(std::string_view reason);
Loss loss_numbered(int64_t number);

}  // namespace ktrace::inline model
