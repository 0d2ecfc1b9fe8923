// The cumulative counters that the probes copy from a thread's task_struct. This one list gives the members
// of `struct kt_totals` (abi.h), the probes' reads (usage.h), and the loader's subtraction
// (usage_reader.cpp).
//
// Each row is X(counter, member): `counter` is the name of a counter in user/model/metrics.def, and `member`
// is the path to the value within task_struct. The value must be an unsigned integer. Where the kernel is
// built without a member, its counter is null.
#pragma once

// clang-format off
#define KT_TASK_COUNTERS(X)        \
  X(user_tick_ns,   utime)         \
  X(system_tick_ns, stime)         \
  X(minor_faults,   min_flt)       \
  X(major_faults,   maj_flt)       \
  X(read_bytes,     ioac.rchar)    \
  X(written_bytes,  ioac.wchar)    \
  X(queue_ns,       sched_info.run_delay)

// Declares those members for CO-RE, so vmlinux.h need not.
#define KT_TASK_COUNTER_MEMBERS              \
  __u64 utime, stime, min_flt, maj_flt;      \
  struct { __u64 rchar, wchar; } ioac;       \
  struct { __u64 run_delay; } sched_info;
// clang-format on

// Numbers the rows: bit KT_COUNTER_name of `kt_usage.counters_read` says that the kernel has that member.
#define KT_COUNTER_INDEX(counter, ...) KT_COUNTER_##counter,
enum kt_task_counter { KT_TASK_COUNTERS(KT_COUNTER_INDEX) KT_TASK_COUNTER_COUNT };
#undef KT_COUNTER_INDEX
