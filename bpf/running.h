// What each CPU knows of the task that it is running. Finding a task's storage costs as much as all
// else that a probe does, so the entry of a call and a fault only leave a note here. The next probe
// that has the task's storage collects it, and the switch to another task does so at the latest.
#pragma once

#include "timing.h"

enum { NOT_TIMED = 1 };

// Each note is one store, and is whole by itself, since a switch may come between any two.
struct running {
  __u64 task;        // The address of the task that all the rest is about.
  __u32 call;        // The key of a call that has begun, or 0.
  __u64 entered_ns;  // When a call or a fault began, NOT_TIMED, or 0.
  __u64 faults;
  bool traced;
  bool times_every_fault;
  __u8 faults_before_sample;
  __u64 code_start, code_bytes;
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct running);
} runners SEC(".maps");

static __always_inline void run(struct running* cpu, const struct kt_task* state) {
  cpu->traced = true;
  cpu->times_every_fault = state->had_major_fault;
  cpu->code_start = state->code_start;
  cpu->code_bytes = state->code_bytes;
}

static __always_inline void collect_entry(struct kt_task* state, volatile struct running* cpu) {
  const __u32 call = cpu->call;
  if (call) {
    state->usage.open_call = call;
    cpu->call = 0;
  }
  const __u64 entered = settings.timed ? cpu->entered_ns : 0;
  if (entered) {
    // A note older than the last switch was written across it.
    open_bracket(state, entered == NOT_TIMED           ? 0
                        : entered < state->switched_ns ? state->switched_ns
                                                       : entered);
    cpu->entered_ns = 0;
  }
}

// `state` is the running task's.
static __always_inline void collect_notes(struct kt_task* state, struct running* cpu) {
  collect_entry(state, cpu);
  if (cpu->faults) state->faults += __sync_lock_test_and_set(&cpu->faults, 0);
}

static __always_inline void drop_notes(struct running* cpu) {
  cpu->call = 0;
  cpu->entered_ns = cpu->faults = 0;
}

static __always_inline void arrive(struct running* cpu, struct kt_task* state, const struct task_struct* task,
                                   __u64 now) {
  const __u64 total = task->se.sum_exec_runtime;
  state->off_cpu_ns = now - (total > state->earlier_run_ns ? total : state->earlier_run_ns);
  if (settings.timed) return_to_cpu(state, now);
  run(cpu, state);
}

static __noinline void catch_up(struct running* cpu) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct kt_task* state = traced(task);
  if (cpu->traced && (cpu->call || cpu->faults)) count_loss(KT_LOSS_SKIPPED);
  drop_notes(cpu);
  cpu->traced = false;
  if (state) arrive(cpu, state, task, bpf_ktime_get_ns());
  cpu->task = (__u64)task;
}

// `current` is the running task. Some kernels now and then switch to a task without calling the probe on
// sched_switch, and without counting a miss, so every probe checks whose notes these are.
static __always_inline struct running* running_here(const struct task_struct* current) {
  const __u32 only = 0;
  struct running* cpu = bpf_map_lookup_elem(&runners, &only);
  if (cpu && cpu->task != (__u64)current) catch_up(cpu);
  return cpu;
}
