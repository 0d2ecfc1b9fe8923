// What each CPU knows of the task that it is running. Finding a task's storage costs as much as all
// else that a probe does, so the entry of a call and a fault only leave a note here. The next probe
// that has the task's storage collects it, and the switch to another task does so at the latest.
#pragma once

#include "timing.h"

enum { NOT_TIMED = 1 };

// Each note is one store, and is whole by itself, since a switch may come between any two.
struct running {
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

static __always_inline struct running* running_here(void) {
  const __u32 only = 0;
  return bpf_map_lookup_elem(&runners, &only);
}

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

// For a task whose mark was removed while it ran.
static __always_inline void drop_notes(struct running* cpu) {
  cpu->call = 0;
  cpu->entered_ns = cpu->faults = 0;
}
