// A per-CPU cache of the running task's state. Looking up task-local storage costs as much as everything else
// that a probe does, so the probes on a call's entry and on a fault only write pending values here. The next
// probe that has the task's storage flushes them into it, at the latest when the task is switched out.
#pragma once

#include "timing.h"

enum { NOT_TIMED = 1 };

// Each pending value is written with one store and is valid alone, since a switch may come between any two.
struct cpu_state {
  __u64 task;        // The address of the task that the other members describe.
  __u32 call;        // The key of a call that has begun, or 0.
  __u64 entered_ns;  // When a call or a fault began, NOT_TIMED, or 0.
  __u64 faults;
  bool traced;
  bool times_every_fault, prices_next_mapping;
  __u8 faults_before_sample, faults_before_mapping;
  __u64 code_start, code_bytes;
  // The clock and the task's CPU time when a probe on sched_switch saw it switched in. Otherwise the first is
  // 0.
  __u64 switched_in_ns, charged_before_ns;
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct cpu_state);
} cpu_states SEC(".maps");

static __always_inline void set_current_task(struct cpu_state* cpu, const struct kt_task* state) {
  cpu->traced = true;
  cpu->times_every_fault = state->had_major_fault;
  cpu->code_start = state->code_start;
  cpu->code_bytes = state->code_bytes;
}

static __always_inline void flush_pending_entry(struct kt_task* state, volatile struct cpu_state* cpu) {
  const __u32 call = cpu->call;
  if (call) {
    state->usage.open_call = call;
    cpu->call = 0;
  }
  const __u64 entered = settings.timed ? cpu->entered_ns : 0;
  if (entered) {
    // An entry time before the last switch was read before that switch, and stored after it.
    start_timer(state, entered == NOT_TIMED           ? 0
                       : entered < state->switched_ns ? state->switched_ns
                                                      : entered);
    cpu->entered_ns = 0;
  }
}

// `state` must belong to the running task.
static __always_inline void flush_pending(struct kt_task* state, struct cpu_state* cpu) {
  flush_pending_entry(state, cpu);
  if (cpu->faults) state->faults += __sync_lock_test_and_set(&cpu->faults, 0);
}

static __always_inline void drop_pending(struct cpu_state* cpu) {
  cpu->call = 0;
  cpu->entered_ns = cpu->faults = 0;
}

static __always_inline void switch_in(struct cpu_state* cpu, struct kt_task* state,
                                      const struct task_struct* task, __u64 now) {
  const __u64 total = task->se.sum_exec_runtime;
  state->off_cpu_ns = now - (total > state->earlier_run_ns ? total : state->earlier_run_ns);
  if (settings.timed) note_switch_in(state, now);
  set_current_task(cpu, state);
}

// The scheduler leaves stolen time out of what it charges a thread, and the clock does not.
static __always_inline void end_stay(struct kt_task* state, struct cpu_state* cpu,
                                     const struct task_struct* task, __u64 now) {
  if (!cpu->switched_in_ns) return;
  state->usage.on_cpu_ns += now - cpu->switched_in_ns;
  state->usage.charged_ns += task->se.sum_exec_runtime - cpu->charged_before_ns;
}

static __noinline void resync_cpu_state(struct cpu_state* cpu) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct kt_task* state = traced(task);
  if (cpu->traced && (cpu->call || cpu->faults)) count_loss(KT_LOSS_SKIPPED);
  drop_pending(cpu);
  cpu->traced = false;
  cpu->switched_in_ns = 0;
  if (state) switch_in(cpu, state, task, bpf_ktime_get_ns());
  cpu->task = (__u64)task;
}

// `current` is the running task. Some kernels occasionally switch tasks without calling the probe on
// sched_switch, and without counting a miss, so every probe checks which task the cached state belongs to.
static __always_inline struct cpu_state* this_cpu_state(const struct task_struct* current) {
  const __u32 only = 0;
  struct cpu_state* cpu = bpf_map_lookup_elem(&cpu_states, &only);
  if (cpu && cpu->task != (__u64)current) resync_cpu_state(cpu);
  return cpu;
}
