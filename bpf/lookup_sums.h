// A thread's table of summed lookups. It is sent when it is full or old, when the thread waits, and when its
// program ends. searches.h fills it.
#pragma once

#include "calls.h"

enum { MAX_SUMS_AGE_NS = 500 * 1000 * 1000 };

static __always_inline __u64 lookup_sums_bytes(const struct kt_lookup_sums* table) {
  __u64 used = table->used;
  barrier_var(used);
  if (used > KT_LOOKUP_SUMS) used = KT_LOOKUP_SUMS;
  return __builtin_offsetof(struct kt_lookup_sums, sums) + used * sizeof(struct kt_lookup_sum);
}

// An unfinished search stays with the thread.
VERIFIED_ONCE send_lookup_sums(struct kt_task* state) {
  if (!state || state->lookups.used == 0) return 0;
  struct kt_lookup_sums* table = &state->lookups;
  if (has_room_for_lookups()) {
    send(&table->header, lookup_sums_bytes(table), false);
  } else {
    __sync_fetch_and_add(&losses[KT_LOSS_LOOKUP], state->lookups_summed ?: 1);
  }
  state->lookups_summed = table->used = 0;
  order_stores();
  table->sequence++;
  return 0;
}

// `sum_of` is a hint that is checked, as `slot_of` is in usage.h.
VERIFIED_ONCE add_to_sum(struct kt_task* state, __u64 step, __u64 cpu_ns_and_times) {
  if (!state) return 0;
  struct kt_lookup_sums* table = &state->lookups;
  __u8* hint = &state->sum_of[step >> 56];
  __u64 position = *hint;
  if (position < KT_LOOKUP_SUMS && position < table->used && table->sums[position].step == step) {
    table->sums[position].cpu_ns_and_times += cpu_ns_and_times;
    return 0;
  }
  position = table->used;
  barrier_var(position);
  if (position >= KT_LOOKUP_SUMS) {
    send_lookup_sums(state);
    position = 0;
  }
  if (position == 0) {
    table->header = state->usage.header;
    table->header.type = KT_RECORD_LOOKUP_SUMS;
    table->header.time_ns = bpf_ktime_get_ns();
    table->thread = state->usage.thread;
  }
  table->sums[position] = (struct kt_lookup_sum){step, cpu_ns_and_times};
  order_stores();  // Or a snapshot could read the position's last use.
  table->used = (__u32)position + 1;
  *hint = (__u8)position;
  return 0;
}

static __always_inline void end_search(struct kt_task* state) {
  const struct kt_lookup_sum search = state->lookups.unfinished;
  if (search.step == 0) return;
  add_to_sum(state, search.step, search.cpu_ns_and_times);
  state->lookups.unfinished.step = 0;
  state->lookups_summed += state->search.steps;
}

static __always_inline void send_all_lookups(struct kt_task* state) {
  if (!settings.timed) return;
  end_search(state);
  send_lookup_sums(state);
  state->lookups.cwd = 0;
}

static __always_inline void send_lookups_if_old(struct kt_task* state, __u64 now) {
  if (state->lookups.used && (__s64)(now - state->lookups.header.time_ns) > MAX_SUMS_AGE_NS)
    send_lookup_sums(state);
}

// A thread that waits for a child or a pipe may do so for hours. If a probe was preempted, the table is in
// the middle of a change.
static __always_inline void send_lookups_at_switch(struct kt_task* state, const struct task_struct* task,
                                                   bool preempted, __u64 now) {
  if (state->probe_began_ns) return;
  const __u8 role = call_info(state->usage.open_call)->role;
  const bool in_lookup = role != KT_ROLE_NONE && role <= KT_ROLE_READLINK;
  if (!preempted && task->__state & TASK_INTERRUPTIBLE && !in_lookup) {
    send_all_lookups(state);
  } else {
    send_lookups_if_old(state, now);
  }
}

// For the iterator that reports the live threads.
static __always_inline void write_held_lookups(struct seq_file* output, struct scratch* scratch,
                                               const struct kt_task* state) {
  if (!settings.timed || (state->lookups.used == 0 && state->lookups.unfinished.step == 0)) return;
  struct kt_lookup_sums* table = &scratch->lookups;
  bpf_probe_read_kernel(table, sizeof *table, &state->lookups);
  table->header = state->usage.header;
  table->header.type = KT_RECORD_LOOKUP_SUMS;
  table->header.time_ns = bpf_ktime_get_ns();
  table->thread = state->usage.thread;
  bpf_seq_write(output, table, (__u32)lookup_sums_bytes(table));
}
