// A thread's counts: kept in its own storage, so that no two CPUs share one, and sent in one record.
#pragma once

#include "lookup_sums.h"

struct task_struct___counters {
  KT_TASK_COUNTER_MEMBERS
} __attribute__((preserve_access_index));

#define READ_COUNTER(counter, member)                                                \
  if (bpf_core_field_exists(((const struct task_struct___counters*)task)->member)) { \
    totals->counter = ((const struct task_struct___counters*)task)->member;          \
    counters_read |= 1U << KT_COUNTER_##counter;                                     \
  }

static __always_inline void read_totals(struct kt_usage* usage, const struct task_struct* task,
                                        __u64 run_ns) {
  struct kt_totals* totals = &usage->to;
  if (run_ns < task->se.sum_exec_runtime) run_ns = task->se.sum_exec_runtime;
  totals->run_ns = run_ns > usage->from.run_ns ? run_ns : usage->from.run_ns;
  __u32 counters_read = 0;
  KT_TASK_COUNTERS(READ_COUNTER)
  usage->counters_read = counters_read;
  if (task->flags & PF_IO_WORKER) usage->traits |= KT_IO_WORKER;
}

static __always_inline void read_probe_totals(struct kt_usage* usage, const struct kt_task* state) {
  usage->to.faults = state->faults;
  usage->to.fault_wait_ns = state->fault_wait_ns;
  __builtin_memcpy(usage->to.samples, state->samples, sizeof state->samples);
}

static __always_inline __u64 usage_bytes(const struct kt_usage* usage) {
  __u64 used = usage->slots_used;
  barrier_var(used);
  if (used > KT_CALL_SLOTS) used = KT_CALL_SLOTS;
  return __builtin_offsetof(struct kt_usage, slots) + used * sizeof(struct kt_call_slot);
}

static __always_inline void restart_usage(struct kt_usage* usage) {
  usage->from = usage->to;
  usage->minor = usage->major = (struct kt_timed_faults){};
  usage->exit_ns = usage->exit_wait_ns = usage->startup_ns = usage->probe_ns = 0;
  usage->before_exec_us = 0;
  usage->peak_pages = 0;
  usage->slots_used = 0;
  order_stores();
  usage->sequence++;
}

// `run_ns` is the thread's CPU time, if the caller knows it better than the kernel's total does.
static __noinline void send_usage(struct kt_usage* usage, const struct task_struct* task, __u16 flags,
                                  __u64 run_ns) {
  const __u16 persistent_flags = usage->header.flags;
  read_totals(usage, task, run_ns);
  usage->header.type = KT_RECORD_USAGE;
  usage->header.flags |= flags;
  usage->header.time_ns = bpf_ktime_get_ns();
  send(&usage->header, usage_bytes(usage), false);
  usage->header.flags = persistent_flags;
  restart_usage(usage);
}

// Slots are handed out in order of first use, so a record carries only the calls that were made.
// `slot_of` is a hint that is checked: when it is stale, or two keys share it, the call takes a new
// slot, and the loader adds the two up.
static __always_inline struct kt_call_slot* slot_for(struct kt_task* state, const struct task_struct* task,
                                                     __u32 key) {
  struct kt_usage* usage = &state->usage;
  const __u32 index =
      key & KT_KEY_VARIANT ? KT_CALL_NUMBERS + key % KT_VARIANT_INDEXES : key % KT_CALL_NUMBERS;
  __u64 position = state->slot_of[index];
  if (position < KT_CALL_SLOTS && position < usage->slots_used) {
    struct kt_call_slot* slot = &usage->slots[position];
    if (slot->key == key && slot->calls != ~0U) return slot;
  }
  position = usage->slots_used;
  barrier_var(position);
  if (position >= KT_CALL_SLOTS) {
    read_probe_totals(usage, state);
    send_usage(usage, task, 0, 0);
    position = 0;
  }
  usage->slots[position] = (struct kt_call_slot){.key = key};
  order_stores();  // Or a snapshot could read the slot's last use.
  usage->slots_used = (__u16)(position + 1);
  state->slot_of[index] = (__u8)position;
  return &usage->slots[position];
}

// The kernel keeps one peak for the whole process, which includes earlier programs and a vfork's parent. So
// that peak describes this program only if it has risen.
static __always_inline void note_process_peak(struct kt_task* state, const struct task_struct* task) {
  const __u64 peak = task->signal->maxrss;
  if (peak > state->earlier_peak_pages) state->usage.peak_pages = peak;
  state->earlier_peak_pages = peak;
}

// Reports the threads that are still alive. This must change nothing, since they may be running, and since
// the kernel repeats a task when the output buffer fills.
SEC("iter/task")
int snapshot(struct bpf_iter__task* ctx) {
  struct task_struct* task = ctx->task;
  if (!task) return 0;
  const struct kt_task* state = traced(task);
  struct scratch* scratch = scratch_of(SCRATCH_SNAPSHOT);
  if (!state || !scratch || state->flags & KT_TASK_BEFORE_FIRST_EXEC || task->__state & TASK_DEAD) return 0;
  struct kt_usage* usage = &scratch->usage;
  bpf_probe_read_kernel(usage, sizeof *usage, &state->usage);
  read_totals(usage, task, 0);
  read_probe_totals(usage, state);
  // Until a vfork's child execs, its memory is its parent's.
  usage->peak_pages = BPF_CORE_READ(task, vfork_done) ? 0 : peak_pages_now(task);
  usage->header.type = KT_RECORD_USAGE;
  usage->header.time_ns = bpf_ktime_get_ns();
  bpf_seq_write(ctx->meta->seq, usage, (__u32)usage_bytes(usage));
  write_held_lookups(ctx->meta->seq, scratch, state);
  return 0;
}
