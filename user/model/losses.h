// The ways in which a recording can lose events, and which figures each one spoils.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

namespace ktrace::inline model {

enum class Loss : uint8_t {
  ring_full,
  ring_full_at_fork,
  no_task_storage,
  skipped_probe,
  malformed_record,
  unread_snapshot,
  lookup_backlog,
  ptrace_backlog,
  hidden_paths,
  hidden_stat_kind,
  connector_overflow,
  taskstats_overflow,
  too_few_descriptors,
  command_unseen,
  unwritable,
  unwritable_process,
  slow_disk,
  slow_disk_process,
  deleted_segment,  // Counts segments.
  deleted_process,  // Counts the processes that began in them.
  unknown,          // Another version of ktrace stored it.
};

// Events, by the way in which they were lost.
using Losses = std::map<Loss, int64_t>;

enum class Spoils : uint8_t {
  paths,        // The views by directory and by path, and no metric.
  stat_counts,  // The split between `stat` and `fstat`.
  usage,        // Every metric but the counts of processes and execs, and the wall time.
  everything,
};

Spoils spoilt_by(Loss loss);
bool spoils_metric(Loss loss, std::string_view key);

// True if each such event takes exactly one from the count of processes.
bool is_uncounted_process(Loss loss);

// True if what was lost lay in an earlier segment than the one that counts it.
bool is_of_earlier_segment(Loss loss);

// The key in a report's `meta.losses`, and in a recording. Scripts and released files hold it, so it is
// fixed.
std::string_view reason_of(Loss loss);
Loss loss_with_reason(std::string_view reason);

}  // namespace ktrace::inline model
